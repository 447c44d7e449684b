from sepsis_dice.job import job
from sepsis_dice.validation.boyan_default import other_chains, thesis_chain
from sepsis_dice.validation.settings import BoyanChains, BoyanContinuous

with job(snakemake) as output:
    params = snakemake.params
    thesis, others = BoyanContinuous(**params.settings), BoyanChains(**params.chains)
    thesis_chain(thesis, params.seed).write_parquet(output.thesis)
    other_chains(others, params.seed).write_parquet(output.others)
