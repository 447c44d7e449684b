from sepsis_dice.job import job
from sepsis_dice.validation.icu_sepsis import experiment
from sepsis_dice.validation.settings import IcuSepsis

with job(snakemake) as output:
    params = snakemake.params
    settings, stays = IcuSepsis(**params.settings), int(snakemake.wildcards.stays)
    experiment(settings, stays, params.seed).write_parquet(output.estimates)
