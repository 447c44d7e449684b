# The thesis' full-size settings, laid over the defaults:
#
#     snakemake --cores 2 validation --configfile config/thesis.yaml
#     snakemake --cores 2 all medical_appendix --configfile config/thesis.yaml
#
# docs/validation.md gives the cost of each part.

# The medical study
cohort: {cut: thesis}
split: {train: 0.4, validation: 0.1, test: 0.5}
clusters: {count: 256, restarts: 10}
simulator: {episodes: 10000}
ppo: {exploratory_steps: 10000, evaluation_steps: 100000}
actor_critic: {inputs: 1000, hidden: 1024, learning_rate: 1.0e-4, batch_size: 512, steps: 10000}
tabular:
  gammas: [
    0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.94376587, 0.96837722, 0.98221721,
    0.99, 0.99437659, 0.99683772, 0.99822172, 0.999, 0.99943766, 0.99968377, 0.99982217,
    0.9999, 0.99994377, 0.99996838, 0.99998222, 0.99999, 1,
  ]
neural: {hidden: [32, 64, 128, 256], seeds: 4}
curves:
  gamma: 0.9
  hidden: [32, 64, 128, 256]
  steps: 500000
  batch_size: 1024
  optimizer: sgd
  decay: 1
  learning_rates: {dual: 1.0e-4, gen: 1.0e-5, gradient: 1.0e-3}

validation:
  boyan_continuous:
    episodic:
      steps: 100000
      sweep: [1.0, 1.0e-1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5]
      gammas: [0.1, 0.5, 0.9]
      dual: [5.0e-3, 1.0e-3, 1.0e-3]
      gen: [5.0e-3, 1.0e-3, 1.0e-3]
      gradient: [5.0e-3, 5.0e-3, 5.0e-3]
    continuing:
      steps: 100000
      sweep: [1.0, 1.0e-1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5]
      learning_rate: 1.0e-2
      gen_lam: 0.5
      gradient_lam: 0.1
  discounts:
    low: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    high_points: 17
  taxi: {episodes: 10000, horizon: 200}
  cartpole:
    curves:
      steps: 100000
      log_every: 100
      sweep: [1.0e-3, 5.0e-4, 1.0e-4]
      gammas: [0.1, 0.5, 0.9]
      dual: [5.0e-4, 5.0e-4, 1.0e-3]
      # The thesis shows no GenDICE run at 0.9; it gets the rate of 0.5.
      gen: [5.0e-4, 1.0e-4, 1.0e-4]
      gradient: [5.0e-4, 1.0e-3, 5.0e-4]
  # Beyond the thesis: enough data sets to read coverage to a few points.
  icu_sepsis: {repeats: 100, neural_stays: 200000}
