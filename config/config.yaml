# Settings of the sepsis-dice workflow, at their defaults. A file needs only the ones it changes.
# --configfile FILE and --config 'section={name: value}' override this file.

# Seeds every random step.
seed: 0

# AmsterdamUMCdb or MIMIC-IV as downloaded: a folder or a zip. With neither raw nor table, a
# synthetic extract is generated.
raw: null

# Your own table, with one row per decision, mapped by `columns`.
table: null

# What is studied in an extract: steroid, fluids-vasopressors, or your own, such as {drugs:
# [furosemide]}.
treatment: steroid

# The synthetic extract, the default source.
synthetic:
  # ICU admissions; about 7 in 10 enter the cohort.
  stays: 4300
  # effect: steroid, fluid and noradrenaline help some and harm others. none: they change no
  # outcome. confounded: they change no outcome, and a hidden cause raises both dose and death.
  # harmful: steroid harms everyone.
  scenario: effect
  # The ways of a real ICU that are on; see docs/synthetic.md.
  habits: [leaving_any_hour, schedules, reacting, trends, never_treated, tests_on_worry, late_results,
    withdrawal]
  # Whom steroid helps, and how much.
  response:
    # The response of a patient with none of the below.
    baseline: -0.45
    # Weight of a failing circulation, which runs 0 to 1.
    shock: 0.9
    # Weight of inflammation, which runs -1 to 1.
    inflammation: 1.0
    # Weight of kidney failure, which runs -1 to 1.
    kidney: 0.0
    # Weight of age, which runs -1 to 1 around 65 years.
    age: 0.0
    # Scales steroid's help and harm alike.
    strength: 1.0
  # File format: AmsterdamUMCdb's legacy (v1.0.2) or omop (v1.5.0), or mimic-iv.
  release: legacy
  # Minutes between monitor rows; the real database has 1. Pulse and mean pressure are charted at
  # least hourly.
  device_minutes: 360
  # Monitor channels, and daily drugs, outside every concept.
  other_channels: 1

# From an extract, real or synthetic, to decisions.
cohort:
  # Keep the stays that meet this SQL condition at their first decision, such as "x_age >= 65".
  include: null
  # Survival to ICU discharge (icu), to hospital discharge (hospital), or for this many days from
  # the first decision.
  outcome: icu
  # Hours between decisions: a divisor or a multiple of 24. Empty takes the treatment's own: 24 for
  # steroid, 4 for fluids-vasopressors.
  step_hours: null
  # Upper edges, inclusive, of the dose bins; one more bin lies above the last. With two drugs, a
  # list under each one's name. Empty takes 0, 100, 200 and 300 mg hydrocortisone per 24 hours for
  # steroid, and otherwise the training patients' quartiles.
  dose_edges: null
  # matched: the state is taken when the dose is set. thesis: fixed steps and the dose given in
  # each, which can make a useless drug look better.
  cut: matched
  # A death up to this many hours after ICU discharge counts too.
  outcome_hours: 0.0
  # Cut a stay off after this many decisions; empty follows it all.
  max_steps: null
  # Keep stays spent wholly in medium care.
  medium_care: true
  # A YAML file of concepts that add to or amend the database's own.
  concepts: null

# The columns of `table`.
columns: null
  # episode: Column that identifies the ICU stay; needed with `step`.
  # patient: Column that identifies the patient; without it, each stay is one.
  # step: Column that orders a stay's rows: days, hours or dates, from any start. Without it, each
  # row is a stay with one decision.
  # step_hours: Hours from one row of a stay to the next.
  # action: Column with the treatment chosen after this row was known, or a list of two.
  # action_labels: The action column's values, from no treatment to most. With two action columns,
  # give them by column.
  # action_edges: If the action column is a dose: the upper edge of each bin but the last. With two
  # action columns, give them by column.
  # outcome: Where the outcome is and how it is spelt.
    # column: Column with the stay's outcome; empty if it was cut off.
    # survived: What that column holds for a survivor; '' if it is left empty. For a numeric
    # outcome, which only `evaluate` takes, leave out survived and died.
    # died: What that column holds for a death.
    # name: What the report calls the outcome, such as hospital survival.
  # features: Numeric or text columns that were known before the action.
  # categorical: Features that are labels although they look like numbers.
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
  # A condition at the first decision, such as an era or a hospital, that picks the test patients in
  # place of chance.
  test_where: null

# The default policy and its readable rule.
learner:
  # What the policy may go by: thesis-16, thesis-50, wide (all) or a list.
  features: wide
  # How probable a benefit must be for the policy to depart from the clinicians.
  confidence: 0.8
  # Most conditions in the readable rule.
  conditions: 4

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
  # Where the learning curves are trained: cpu or cuda.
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
  steps: 500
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

# Your own policies, by name: {early: {when: "x_shock = 1", give: 2, for_hours: 168}}. See
# docs/questions.md.
policies: {}

# Also run the other estimators, the thesis' policies and its experiments. They take most of the
# time.
appendix: true

# What the verdict is about.
comparison:
  # One of your `policies`, or learned, learned-rule, actor-critic, ppo-evaluation, ppo-exploratory,
  # guideline, never, always or random.
  policy: learned
  # The clinicians, or any other policy.
  against: clinicians
  # Conditions at the first decision, by name: {shock: "x_shock = 1"}.
  subgroups: {}
  # Further random splits on which a learned policy is learned and compared.
  other_splits: 2
  # Trainings of the actor-critic and of PPO. A verdict is about the first.
  training_seeds: 2
  # Action of the guideline (in shock) and always comparators, if there are that many. In an
  # extract, 2 is above 100 and up to 200 mg a day.
  guideline_action: 2

# The `calibration` target.
calibration:
  # Fresh test cohorts in none, effect, fluids-none and fluids-effect.
  repeats: 150
  # The same in each other scenario, and at most `repeats`.
  side_repeats: 20
  # Repeats that share their learned policies. They are also evaluated together, as one large
  # cohort. With 1, every repeat trains anew.
  repeats_per_training: 10
  # Worlds to repeat the study in.
  scenarios: [none, effect, harmful, confounded, none-thesis-cut, none-6-hours, fluids-none, fluids-effect,
    only-leaving-any-hour, only-schedules, only-reacting, only-trends, only-never-treated, only-tests-on-worry,
    only-late-results, only-withdrawal]
  # Admissions through which a policy is run for its truth.
  truth_stays: 6000
  # Add every other estimator for the actor-critic, and the thesis' PPO policy on its clusters.
  # Several times slower.
  all_estimators: false

# The `validation` target.
validation:
  # Where the learning curves are trained: cpu or cuda.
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
