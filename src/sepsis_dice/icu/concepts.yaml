# What every source's concepts mean: kind, unit and plausible range. Each database maps its own
# items onto these names. Ranges are model-labelled: no clinician has reviewed them.

# Measurements
heart_rate: {kind: bedside, unit: /min, range: [1, 250]}
abp_systolic: {kind: bedside, unit: mmHg, range: [40, 250]}
abp_mean: {kind: bedside, unit: mmHg, range: [30, 165]}
abp_diastolic: {kind: bedside, unit: mmHg, range: [20, 150]}
nibp_systolic: {kind: bedside, unit: mmHg, range: [40, 250]}
nibp_mean: {kind: bedside, unit: mmHg, range: [30, 165]}
nibp_diastolic: {kind: bedside, unit: mmHg, range: [20, 150]}
resp_rate: {kind: bedside, unit: /min, range: [1, 80]}
spo2: {kind: bedside, unit: '%', range: [50, 100]}
temperature: {kind: bedside, unit: °C, range: [30, 43]}
temperature_skin: {kind: bedside, unit: °C, range: [15, 43]}
cvp: {kind: bedside, unit: mmHg, range: [-10, 40]}
pap_systolic: {kind: bedside, unit: mmHg, range: [0, 100]}
pap_mean: {kind: bedside, unit: mmHg, range: [0, 80]}
pap_diastolic: {kind: bedside, unit: mmHg, range: [0, 100]}
cardiac_output: {kind: bedside, unit: l/min, range: [0.5, 17]}
icp: {kind: bedside, unit: mmHg, range: [-5, 100]}
etco2: {kind: bedside, unit: mmHg, range: [5, 100]}
peep: {kind: bedside, unit: cmH2O, range: [0, 40], absent: 0}
peep_measured: {kind: bedside, unit: cmH2O, range: [0, 40]}
fio2: {kind: bedside, unit: '%', range: [20, 100]}
fio2_set: {kind: bedside, unit: '%', range: [20, 100]}
o2_flow: {kind: bedside, unit: l/min, range: [0, 60], absent: 0}
peak_pressure: {kind: bedside, unit: cmH2O, range: [0, 80]}
plateau_pressure: {kind: bedside, unit: cmH2O, range: [0, 80]}
mean_airway_pressure: {kind: bedside, unit: cmH2O, range: [0, 60]}
pressure_support: {kind: bedside, unit: cmH2O, range: [0, 60]}
pressure_control: {kind: bedside, unit: cmH2O, range: [0, 60]}
tidal_volume: {kind: bedside, unit: ml, range: [50, 2500]}
minute_volume: {kind: bedside, unit: l/min, range: [0.5, 40]}
resp_rate_set: {kind: bedside, unit: /min, range: [1, 60]}
compliance: {kind: bedside, unit: ml/cmH2O, range: [1, 300]}
pao2: {kind: arterial, unit: mmHg, range: [20, 700]}
paco2: {kind: arterial, unit: mmHg, range: [10, 200]}
ph: {kind: arterial, range: [6.5, 8]}
bicarbonate: {kind: laboratory, unit: mmol/l, range: [2, 60]}
base_excess: {kind: laboratory, unit: mmol/l, range: [-35, 35]}
sao2: {kind: arterial, unit: '%', range: [30, 100]}
lactate: {kind: laboratory, unit: mmol/l, range: [0.1, 35]}
anion_gap: {kind: laboratory, unit: mmol/l, range: [-5, 50]}
glucose: {kind: laboratory, unit: mmol/l, range: [0.5, 60]}
leukocytes: {kind: laboratory, unit: 10^9/l, range: [0, 300]}
platelets: {kind: laboratory, unit: 10^9/l, range: [1, 2000]}
aptt: {kind: laboratory, unit: s, range: [10, 300]}
inr: {kind: laboratory, range: [0.5, 20]}
fibrinogen: {kind: laboratory, unit: g/l, range: [0.1, 15]}
hemoglobin: {kind: laboratory, unit: mmol/l, range: [1, 15]}
hematocrit: {kind: laboratory, unit: l/l, range: [0.08, 0.75]}
erythrocytes: {kind: laboratory, unit: 10^12/l, range: [0.5, 9]}
mcv: {kind: laboratory, unit: fl, range: [50, 150]}
neutrophils: {kind: laboratory, unit: 10^9/l, range: [0, 150]}
lymphocytes: {kind: laboratory, unit: 10^9/l, range: [0, 150]}
monocytes: {kind: laboratory, unit: 10^9/l, range: [0, 50]}
eosinophils: {kind: laboratory, unit: 10^9/l, range: [0, 30]}
sodium: {kind: laboratory, unit: mmol/l, range: [100, 185]}
potassium: {kind: laboratory, unit: mmol/l, range: [1, 10]}
chloride: {kind: laboratory, unit: mmol/l, range: [60, 150]}
calcium: {kind: laboratory, unit: mmol/l, range: [0.8, 5]}
calcium_ionised: {kind: laboratory, unit: mmol/l, range: [0.3, 2.5]}
magnesium: {kind: laboratory, unit: mmol/l, range: [0.1, 5]}
phosphate: {kind: laboratory, unit: mmol/l, range: [0.05, 8]}
creatinine: {kind: laboratory, unit: µmol/l, range: [10, 2500]}
urea: {kind: laboratory, unit: mmol/l, range: [0.3, 100]}
egfr: {kind: laboratory, unit: ml/min/1.73m2, range: [1, 300]}
bilirubin: {kind: laboratory, unit: µmol/l, range: [1, 1200]}
albumin: {kind: laboratory, unit: g/l, range: [3, 60]}
alt: {kind: laboratory, unit: U/l, range: [1, 30000]}
ast: {kind: laboratory, unit: U/l, range: [1, 40000]}
alkaline_phosphatase: {kind: laboratory, unit: U/l, range: [1, 5000]}
ggt: {kind: laboratory, unit: U/l, range: [1, 6000]}
ldh: {kind: laboratory, unit: U/l, range: [20, 40000]}
amylase: {kind: laboratory, unit: U/l, range: [1, 20000]}
ck: {kind: laboratory, unit: U/l, range: [1, 300000]}
ck_mb: {kind: laboratory, unit: µg/l, range: [0, 2000]}
troponin_t: {kind: laboratory, unit: µg/l, range: [0, 100]}
nt_probnp: {kind: laboratory, unit: ng/l, range: [1, 200000]}
crp: {kind: laboratory, unit: mg/l, range: [0, 800]}
procalcitonin: {kind: laboratory, unit: µg/l, range: [0, 1000]}
cortisol: {kind: laboratory, unit: nmol/l, range: [1, 10000]}
tsh: {kind: laboratory, unit: mU/l, range: [0, 200]}
urine: {kind: output, unit: ml, range: [0, 4500]}
fluid_out_other: {kind: output, unit: ml, range: [0, 10000]}
fluid_out: {kind: output, unit: ml}  # all of it, urine included
urine_daily: {kind: auxiliary, unit: ml}  # over 24 hours, where a source has its own rule for it
fio2_gas: {kind: auxiliary, unit: '%', range: [20, 100]}  # reported with a blood gas

# Scales
gcs_eyes: {kind: bedside, range: [1, 4]}
gcs_motor: {kind: bedside, range: [1, 6]}
gcs_verbal: {kind: bedside, range: [1, 5]}
o2_device: {kind: bedside, range: [0, 3]}  # 0 room air, 1 nasal, 2 mask, 3 reservoir
rass: {kind: bedside, range: [-5, 4]}
ventilator_mode: {kind: bedside, range: [0, 2]}  # 0 off, 1 non-invasive, 2 invasive
gcs: {kind: bedside, range: [3, 15]}  # the total, by the source's convention
gcs_physician: {kind: auxiliary, range: [3, 15]}  # those totals that a physician scored
treatment_limit: {kind: status, range: [0, 2], absent: 0}  # 0 none, 1 some, 2 comfort care only

# Processes
ventilation: {kind: process}
ventilation_noninvasive: {kind: process}
tube: {kind: process}
renal_replacement: {kind: process}

# Drugs and fluids
corticosteroid: {kind: mass, unit: mg}  # of hydrocortisone
noradrenaline: {kind: rate, unit: µg/kg/min, range: [0, 5]}
adrenaline: {kind: rate, unit: µg/kg/min, range: [0, 5]}
dopamine: {kind: rate, unit: µg/kg/min, range: [0, 50]}
dobutamine: {kind: rate, unit: µg/kg/min, range: [0, 50]}
phenylephrine: {kind: mass, unit: mg}
terlipressin: {kind: mass, unit: mg}
enoximone: {kind: mass, unit: mg}
isoprenaline: {kind: mass, unit: mg}
propofol: {kind: mass, unit: mg}
midazolam: {kind: mass, unit: mg}
fentanyl: {kind: mass, unit: mg}
morphine: {kind: mass, unit: mg}
clonidine: {kind: mass, unit: mg}
furosemide: {kind: mass, unit: mg}
amiodarone: {kind: mass, unit: mg}
insulin: {kind: units, unit: IU}
heparin: {kind: units, unit: IU}
crystalloid: {kind: volume, unit: ml}
colloid: {kind: volume, unit: ml}
red_cells: {kind: volume, unit: ml}
plasma: {kind: volume, unit: ml}
platelet_transfusion: {kind: volume, unit: ml}
antibiotic: {kind: count}
antiviral: {kind: count}
antifungal: {kind: count}
vasopressin: {kind: units, unit: IU}
vasopressor: {kind: rate, unit: µg/kg/min}  # each one, in noradrenaline equivalents
fluid: {kind: volume, unit: ml}  # intravenous crystalloids, colloids and blood
fluid_in: {kind: volume, unit: ml}  # all of it, solvents included
