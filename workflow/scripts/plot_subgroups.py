from sepsis_dice.figures.forest import subgroup_forest
from sepsis_dice.figures.style import save
from sepsis_dice.job import job
from sepsis_dice.study.results import read_result

with job(snakemake) as output:
    save(subgroup_forest(read_result(snakemake.input.result)), output.png, snakemake.params.source)
