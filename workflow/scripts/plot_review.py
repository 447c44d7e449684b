from sepsis_dice.figures.review import review_figure
from sepsis_dice.figures.style import save
from sepsis_dice.job import job
from sepsis_dice.study.results import read_result

with job(snakemake) as output:
    review = read_result(snakemake.input.result).get("review")
    for path in output.pngs:
        save(
            review_figure(review, path.stem.removeprefix("review_")), path, snakemake.params.source
        )
