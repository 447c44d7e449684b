# Settings of the sepsis-dice workflow, at their defaults. A file needs only the ones it changes.
# --configfile FILE and --config 'section={name: value}' override this file.

# Seeds every random step.
seed: 0

# A real AmsterdamUMCdb extract, as a folder or a zip. With neither raw nor table, a synthetic
# extract is generated.
raw: null

# Your own table of daily rows, Parquet or CSV, mapped by `columns`.
table: null

# The synthetic extract, the default source.
synthetic:
  # ICU admissions; about 7 in 10 enter the cohort.
  stays: 4300
  # effect: steroid helps some and harms others. none: it changes no outcome. confounded: it changes
  # no outcome, and a hidden cause raises both dose and death.
  scenario: effect
  # File format: legacy (v1.0.2) or omop (v1.5.0).
  release: legacy
  # Minutes between monitor rows; the real database has 1.
  device_minutes: 360
  # Monitor channels, and daily drugs, outside every concept.
  other_channels: 1

# From an extract, real or synthetic, to decisions.
cohort:
  # Hours between decisions: a divisor or a multiple of 24.
  step_hours: 24
  # Upper edges, inclusive, of the dose bins in mg hydrocortisone per 24 hours. One more bin lies
  # above the last.
  dose_edges: [0.0, 100.0, 200.0, 300.0]
  # A death up to this many hours after ICU discharge counts too.
  outcome_hours: 0.0
  # Cut a stay off after this many decisions; empty follows it all.
  max_steps: null
  # Keep stays spent wholly in medium care.
  medium_care: true
  # A YAML file of concepts that add to or amend the built-in ones.
  concepts: null

# The columns of `table`.
columns: null
  # episode: Column that identifies the ICU stay.
  # patient: Column that identifies the patient; without it, each stay is one.
  # step: Column that counts the days of a stay, from any whole number.
  # action: Column with the treatment chosen after this row was known.
  # action_labels: The action column's values, from no treatment to most.
  # action_edges: If the action column is a dose: the upper edge of each bin but the last.
  # outcome: Where the outcome is and how it is spelt.
    # column: Column with the stay's outcome; empty if it was cut off.
    # survived: What that column holds for a survivor.
    # died: What that column holds for a death.
  # features: Numeric or text columns that were known before the action.
  # severity: A numeric feature that rises with severity, for the report's strata.
  # shock: A feature that is 1 in shock; it enables the guideline comparator.

# The split by patient.
split:
  # Share of patients that policies learn from.
  train: 0.4
  # Share that decides when training stops.
  validation: 0.1
  # Share on which policies are evaluated.
  test: 0.5

# Discrete states for the tabular route.
clusters:
  # Number of k-means states.
  count: 256
  # Runs of k-means; the tightest is kept.
  restarts: 10
  # What to cluster on: thesis-16, thesis-50, wide (all) or a list of features. By default thesis-16
  # for an extract, and wide for your own table.
  features: null

# Simulators counted from the clusters.
simulator:
  # Times an action must be logged in a state to be allowed there.
  min_count: 1
  # Episodes in each resampled data set.
  episodes: 10000

# MaskablePPO on the training simulator.
ppo:
  # Environments stepped together.
  environments: 128
  # Steps of each between two updates.
  rollout_steps: 16
  # Transitions in a gradient step.
  batch_size: 1024
  # Passes over each rollout.
  epochs: 4
  # Adam's step size.
  learning_rate: 0.003
  # Discount during training.
  gamma: 0.99
  # Steps of the exploratory policy.
  exploratory_steps: 10000
  # Steps of the evaluation policy.
  evaluation_steps: 100000

# The policy on all features.
actor_critic:
  # What the policy sees: thesis-16, thesis-50, wide (all) or a list.
  features: wide
  # More features than this are first summarised in this many numbers.
  inputs: 24
  # Width of each network; the thesis has 1024.
  hidden: 64
  # Adam's step size; the thesis has 1e-4.
  learning_rate: 0.01
  # Rows in a gradient step.
  batch_size: 512
  # Discount during training.
  gamma: 0.99
  # Most gradient steps of each training phase.
  steps: 300
  # Mean KL divergence from the clinicians that the policy may spend per decision. More allows
  # bolder policies, which the data can say less about.
  divergence: 0.1

# The thesis' tabular experiment.
tabular:
  # Discounts of the tabular estimates; 1 is always added.
  gammas: [0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.98, 0.99, 0.997, 0.999, 0.9999, 0.99999, 1.0]

# The thesis' continuous experiment.
neural:
  # Discounts of the neural DICE estimates.
  gammas: [0.9, 0.99, 1.0]
  # Hidden widths; the thesis has 32 to 256.
  hidden: [16, 32, 64]
  # Fits at each width and discount.
  seeds: 2
  # Where the neural estimators run: cpu or cuda.
  device: cpu

# Its learning curves, by plain descent-ascent.
curves:
  # Discount.
  gamma: 0.9
  # Hidden widths, a row of panels each.
  hidden: [32, 64, 128, 256]
  # Runs at each width.
  seeds: 1
  # Gradient steps; the thesis has 500,000.
  steps: 1000
  # Transitions a step; the thesis has 1024.
  batch_size: 128
  # The thesis has sgd.
  optimizer: adam
  # Step sizes.
  learning_rates:
    # DualDICE; the thesis has 1e-4.
    dual: 0.001
    # GenDICE; the thesis has 1e-5.
    gen: 0.001
    # GradientDICE; the thesis has 1e-3.
    gradient: 0.001
  # The last step size over the first; the thesis has 1.
  decay: 0.05
  # Width in the sweep over learning rates.
  sweep_hidden: 128

# What the verdict is about.
comparison:
  # Policy compared with the clinicians, on the test patients.
  policy: actor-critic
  # Trainings of each learned policy. The verdict is about the first.
  training_seeds: 3
  # Action of the guideline (in shock) and always comparators, if there are that many. In an
  # extract, 2 is above 100 and up to 200 mg a day.
  guideline_action: 2

# The `calibration` target.
calibration:
  # Fresh test cohorts in each scenario. 150 take about an hour of CPU.
  repeats: 150
  # Repeats that share their policies, and so their true survival. With 1, every repeat trains anew.
  repeats_per_training: 10
  # Worlds to repeat the study in.
  scenarios: [effect, none, confounded]
  # Admissions through which a policy is run for its truth.
  truth_stays: 6000

# The `validation` target.
validation:
  # Where the neural estimators run: cpu or cuda.
  device: cpu
  # Figures 6.1 and 8.1.
  boyan_tabular:
    # Chain lengths N.
    lengths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]
    # Discounts; γ = 1 is always added.
    gammas: [0.9, 0.99, 0.999, 0.9999]
    # Transitions in each data set.
    draws: 100000
    # Data sets.
    seeds: 4
    # Monte Carlo episodes of N steps.
    rollouts: 1000
    # Draws, for error against size.
    sample_sizes: [1000, 4000, 16000, 64000]
    # Data sets of each of those sizes.
    sample_repeats: 40
  # Figures 6.2, 8.2 to 8.6 and 8.21.
  boyan_continuous:
    # Chain length N.
    length: 12
    # Transitions in the data set.
    draws: 100000
    # Curves for γ < 1.
    episodic:
      # SGD steps of each run.
      steps: 10000
      # Transitions and starts in each step.
      batch_size: 64
      # Width of both networks.
      hidden: 32
      # Steps between two points of a curve.
      log_every: 100
      # Runs at each chosen learning rate.
      seeds: 4
      # Learning rates of the sweep.
      sweep: [0.1, 0.01, 0.001, 0.0001]
      # Discounts.
      gammas: [0.1, 0.5, 0.9]
      # DualDICE's learning rate by γ.
      dual: [0.01, 0.01, 0.01]
      # GenDICE's learning rate by γ.
      gen: [0.01, 0.01, 0.01]
      # GradientDICE's rate by γ.
      gradient: [0.05, 0.05, 0.05]
    # Curves for γ = 1.
    continuing:
      # SGD steps of each run.
      steps: 10000
      # Transitions and starts in each step.
      batch_size: 64
      # Width of both networks.
      hidden: 32
      # Steps between two points of a curve.
      log_every: 100
      # Runs at each chosen learning rate.
      seeds: 4
      # Learning rates of the sweep.
      sweep: [0.1, 0.01, 0.001, 0.0001]
      # The chosen learning rate.
      learning_rate: 0.01
      # GenDICE's chosen λ.
      gen_lam: 0.5
      # GradientDICE's chosen λ.
      gradient_lam: 0.1
      # Values of λ in the sweep.
      lams: [0.0, 0.1, 0.5, 1.0, 2.0]
  # Other chains and policies.
  boyan_chains:
    # Chain lengths N.
    lengths: [5, 30]
    # Policies, as their chance of the long step.
    long_steps: [0.2, 0.7]
    # Discount.
    gamma: 0.99
    # Independent transitions of each chain.
    draws: 20000
    # Logged episodes of a uniform policy.
    episodes: 2000
  # Discounts of FrozenLake and Taxi.
  discounts:
    # The grid of low discounts.
    low: [0.1, 0.3, 0.5, 0.7, 0.9]
    # Log-spaced values of 1 − γ from 0.1 to 0.00001, the high grid.
    high_points: 9
  # Figures 6.3a, b, 8.7, 8.8 and 8.18.
  frozenlake:
    # Training steps of the evaluated policy.
    ppo_steps: 100000
    # Transitions in the data set.
    draws: 100000
    # Monte Carlo episodes.
    rollouts: 1000
    # Steps of each.
    horizon: 200
  # Figures 6.3c, 8.9 and 8.19.
  taxi:
    # Q-learning steps of behaviour.
    behavior_steps: 4750000
    # Those of the evaluated policy.
    evaluation_steps: 5000000
    # Episodes of each policy.
    episodes: 2500
    # Steps of each.
    horizon: 200
  # Figures 6.3d to i, 8.10 to 8.12 and 8.22.
  cartpole:
    # Policies and episodes.
    data:
      # PPO steps of the behaviour policy.
      behavior_steps: 10000
      # PPO steps of the evaluated one.
      evaluation_steps: 100000
      # Logged episodes, and Monte Carlo episodes.
      episodes: 500
      # Steps of each logged episode.
      horizon: 200
      # A further discount, high enough to tell the two policies apart.
      long_gamma: 0.99
    # Learning curves: a fifth of the thesis' steps, at five times its rates.
    curves:
      # SGD steps of each run.
      steps: 20000
      # Transitions and starts in each step.
      batch_size: 64
      # Width of both networks.
      hidden: 32
      # Steps between two points of a curve.
      log_every: 250
      # Runs at each chosen learning rate.
      seeds: 1
      # Learning rates of the sweep.
      sweep: [0.01, 0.001, 0.0001]
      # Discounts.
      gammas: [0.1, 0.5, 0.9]
      # DualDICE's learning rate by γ.
      dual: [0.0025, 0.0025, 0.005]
      # GenDICE's learning rate by γ.
      gen: [0.0025, 0.0005, 0.0005]
      # GradientDICE's rate by γ.
      gradient: [0.0025, 0.005, 0.0025]
  # Error and coverage on ICU-Sepsis.
  icu_sepsis:
    # Sizes of the data sets.
    stays: [500, 1500, 5000, 20000]
    # Data sets of each size.
    repeats: 20
    # The neural estimators, which cost more, see data sets of each size until they have seen this
    # many stays.
    neural_stays: 15000
    # Chance that the evaluated policy acts optimally, and not as the clinicians.
    optimal_share: 0.5
