# MIMIC-IV's items, by table and id, and the shared concepts that they stand for. The mapping is
# model-labelled: no clinician has reviewed it. Labels are those of d_items and d_labitems.
#
# label       must be the dictionary's, or the download is refused
# unit        a row in another unit is counted and dropped; without it, any unit passes
# zero, factor  (value - zero) * factor is in the concept's unit
# equivalent  µg/kg/min of noradrenaline for 1 µg/kg/min, or for 1 unit/min (as in mimic-code)

chartevents:
  220045: {concept: heart_rate, label: Heart Rate, unit: bpm}
  220050: {concept: abp_systolic, label: Arterial Blood Pressure systolic, unit: mmHg}
  225309: {concept: abp_systolic, label: ART BP Systolic, unit: mmHg}
  220052: {concept: abp_mean, label: Arterial Blood Pressure mean, unit: mmHg}
  225312: {concept: abp_mean, label: ART BP Mean, unit: mmHg}
  220051: {concept: abp_diastolic, label: Arterial Blood Pressure diastolic, unit: mmHg}
  225310: {concept: abp_diastolic, label: ART BP Diastolic, unit: mmHg}
  220179: {concept: nibp_systolic, label: Non Invasive Blood Pressure systolic, unit: mmHg}
  220181: {concept: nibp_mean, label: Non Invasive Blood Pressure mean, unit: mmHg}
  220180: {concept: nibp_diastolic, label: Non Invasive Blood Pressure diastolic, unit: mmHg}
  220210: {concept: resp_rate, label: Respiratory Rate, unit: insp/min}
  224690: {concept: resp_rate, label: Respiratory Rate (Total), unit: insp/min}
  220277: {concept: spo2, label: O2 saturation pulseoxymetry, unit: '%'}
  223762: {concept: temperature, label: Temperature Celsius, unit: °C}
  223761: {concept: temperature, label: Temperature Fahrenheit, unit: °F, factor: 0.555556, zero: 32}
  220074: {concept: cvp, label: Central Venous Pressure, unit: mmHg}
  220059: {concept: pap_systolic, label: Pulmonary Artery Pressure systolic, unit: mmHg}
  220061: {concept: pap_mean, label: Pulmonary Artery Pressure mean, unit: mmHg}
  220060: {concept: pap_diastolic, label: Pulmonary Artery Pressure diastolic, unit: mmHg}
  220088: {concept: cardiac_output, label: Cardiac Output (thermodilution), unit: L/min}
  224842: {concept: cardiac_output, label: Cardiac Output (CCO), unit: L/min}
  220765: {concept: icp, label: Intra Cranial Pressure, unit: mmHg}
  228640: {concept: etco2, label: EtCO2}
  220339: {concept: peep, label: PEEP set, unit: cmH2O}
  224700: {concept: peep_measured, label: Total PEEP Level, unit: cmH2O}
  223835: {concept: fio2, label: Inspired O2 Fraction}
  223834: {concept: o2_flow, label: O2 Flow, unit: L/min}
  224695: {concept: peak_pressure, label: Peak Insp. Pressure, unit: cmH2O}
  224696: {concept: plateau_pressure, label: Plateau Pressure, unit: cmH2O}
  224697: {concept: mean_airway_pressure, label: Mean Airway Pressure, unit: cmH2O}
  224701: {concept: pressure_support, label: PSV Level, unit: cmH2O}
  224685: {concept: tidal_volume, label: Tidal Volume (observed), unit: mL}
  224687: {concept: minute_volume, label: Minute Volume, unit: L/min}
  224688: {concept: resp_rate_set, label: Respiratory Rate (Set), unit: insp/min}
  225664: {concept: glucose, label: Glucose finger stick (range 70-100), factor: 0.0555}
  220739: {concept: gcs_eyes, label: GCS - Eye Opening}
  223901: {concept: gcs_motor, label: GCS - Motor Response}
  223900: {concept: gcs_verbal, label: GCS - Verbal Response}
  228096: {concept: rass, label: Richmond-RAS Scale}
  226732: {concept: o2_device, label: O2 Delivery Device(s)}
  223758: {concept: treatment_limit, label: Code Status}
  228687: {concept: treatment_limit, label: Code Status.}
  223849: {concept: ventilator_setting, label: Ventilator Mode}
  229314: {concept: ventilator_setting, label: Ventilator Mode (Hamilton)}
  226512: {concept: admission_weight, label: Admission Weight (Kg), unit: kg}
  226531: {concept: admission_weight, label: Admission Weight (lbs.), factor: 0.453592}

labevents:
  52033: {concept: specimen, label: Specimen Type}
  50821: {concept: pao2, label: pO2, unit: mmHg}
  50816: {concept: fio2_gas, label: Oxygen}
  50818: {concept: paco2, label: pCO2, unit: mmHg}
  50820: {concept: ph, label: pH}
  50817: {concept: sao2, label: Oxygen Saturation, unit: '%'}
  50802: {concept: base_excess, label: Base Excess, unit: mEq/L}
  50882: {concept: bicarbonate, label: Bicarbonate, unit: mEq/L}
  50813: {concept: lactate, label: Lactate, unit: mmol/L}
  50868: {concept: anion_gap, label: Anion Gap, unit: mEq/L}
  50931: {concept: glucose, label: Glucose, unit: mg/dL, factor: 0.0555}
  50809: {concept: glucose, label: Glucose, unit: mg/dL, factor: 0.0555}
  51301: {concept: leukocytes, label: White Blood Cells, unit: K/uL}
  51265: {concept: platelets, label: Platelet Count, unit: K/uL}
  51275: {concept: aptt, label: PTT, unit: sec}
  51237: {concept: inr, label: INR(PT)}
  51214: {concept: fibrinogen, label: 'Fibrinogen, Functional', unit: mg/dL, factor: 0.01}
  51222: {concept: hemoglobin, label: Hemoglobin, unit: g/dL, factor: 0.6206}
  51221: {concept: hematocrit, label: Hematocrit, unit: '%', factor: 0.01}
  51279: {concept: erythrocytes, label: Red Blood Cells, unit: m/uL}
  51250: {concept: mcv, label: MCV, unit: fL}
  52075: {concept: neutrophils, label: Absolute Neutrophil Count, unit: K/uL}
  51133: {concept: lymphocytes, label: Absolute Lymphocyte Count, unit: K/uL}
  52074: {concept: monocytes, label: Absolute Monocyte Count, unit: K/uL}
  52073: {concept: eosinophils, label: Absolute Eosinophil Count, unit: K/uL}
  50983: {concept: sodium, label: Sodium, unit: mEq/L}
  50971: {concept: potassium, label: Potassium, unit: mEq/L}
  50902: {concept: chloride, label: Chloride, unit: mEq/L}
  50893: {concept: calcium, label: 'Calcium, Total', unit: mg/dL, factor: 0.2495}
  50808: {concept: calcium_ionised, label: Free Calcium, unit: mmol/L}
  50960: {concept: magnesium, label: Magnesium, unit: mg/dL, factor: 0.4114}
  50970: {concept: phosphate, label: Phosphate, unit: mg/dL, factor: 0.3229}
  50912: {concept: creatinine, label: Creatinine, unit: mg/dL, factor: 88.4}
  51006: {concept: urea, label: Urea Nitrogen, unit: mg/dL, factor: 0.357}
  50885: {concept: bilirubin, label: 'Bilirubin, Total', unit: mg/dL, factor: 17.1}
  50862: {concept: albumin, label: Albumin, unit: g/dL, factor: 10}
  50861: {concept: alt, label: Alanine Aminotransferase (ALT), unit: IU/L}
  50878: {concept: ast, label: Asparate Aminotransferase (AST), unit: IU/L}
  50863: {concept: alkaline_phosphatase, label: Alkaline Phosphatase, unit: IU/L}
  50927: {concept: ggt, label: Gamma Glutamyltransferase, unit: IU/L}
  50954: {concept: ldh, label: Lactate Dehydrogenase (LD), unit: IU/L}
  50867: {concept: amylase, label: Amylase, unit: IU/L}
  50910: {concept: ck, label: Creatine Kinase (CK), unit: IU/L}
  50911: {concept: ck_mb, label: 'Creatine Kinase, MB Isoenzyme', unit: ng/mL}
  51003: {concept: troponin_t, label: Troponin T, unit: ng/mL}
  50963: {concept: nt_probnp, label: NTproBNP, unit: pg/mL}
  50889: {concept: crp, label: C-Reactive Protein, unit: mg/L}
  50909: {concept: cortisol, label: Cortisol, unit: ug/dL, factor: 27.59}
  50993: {concept: tsh, label: Thyroid Stimulating Hormone, unit: uIU/mL}

outputevents:
  226557: {concept: urine, label: R Ureteral Stent}
  226558: {concept: urine, label: L Ureteral Stent}
  226559: {concept: urine, label: Foley}
  226560: {concept: urine, label: Void}
  226561: {concept: urine, label: Condom Cath}
  226563: {concept: urine, label: Suprapubic}
  226564: {concept: urine, label: R Nephrostomy}
  226565: {concept: urine, label: L Nephrostomy}
  226567: {concept: urine, label: Straight Cath}
  226584: {concept: urine, label: Ileoconduit}
  227489: {concept: urine, label: GU Irrigant/Urine Volume Out}
  227488: {concept: urine, label: GU Irrigant Volume In, factor: -1}

inputevents:
  221906: {concept: noradrenaline, label: Norepinephrine, equivalent: 1}
  221289: {concept: adrenaline, label: Epinephrine, equivalent: 1}
  229617: {concept: adrenaline, label: Epinephrine., equivalent: 1}
  221662: {concept: dopamine, label: Dopamine, equivalent: 0.01}
  221749: {concept: phenylephrine, label: Phenylephrine, equivalent: 0.1}
  229630: {concept: phenylephrine, label: Phenylephrine (50/250), equivalent: 0.1}
  229631: {concept: phenylephrine, label: Phenylephrine (200/250)_OLD_1, equivalent: 0.1}
  229632: {concept: phenylephrine, label: Phenylephrine (200/250), equivalent: 0.1}
  222315: {concept: vasopressin, label: Vasopressin, equivalent: 2.5}
  221653: {concept: dobutamine, label: Dobutamine}
  222168: {concept: propofol, label: Propofol}
  221668: {concept: midazolam, label: Midazolam (Versed)}
  221744: {concept: fentanyl, label: Fentanyl}
  225942: {concept: fentanyl, label: Fentanyl (Concentrate)}
  225154: {concept: morphine, label: Morphine Sulfate}
  221794: {concept: furosemide, label: Furosemide (Lasix)}
  228340: {concept: furosemide, label: Furosemide (Lasix) 250/50}
  221347: {concept: amiodarone, label: Amiodarone}
  228339: {concept: amiodarone, label: Amiodarone 600/500}
  223258: {concept: insulin, label: Insulin - Regular}
  225152: {concept: heparin, label: Heparin Sodium}
  225158: {concept: crystalloid, label: NaCl 0.9%}
  225159: {concept: crystalloid, label: NaCl 0.45%}
  225161: {concept: crystalloid, label: NaCl 3% (Hypertonic Saline)}
  225823: {concept: crystalloid, label: D5 1/2NS}
  225825: {concept: crystalloid, label: D5NS}
  225827: {concept: crystalloid, label: D5LR}
  225828: {concept: crystalloid, label: LR}
  225941: {concept: crystalloid, label: D5 1/4NS}
  220862: {concept: colloid, label: Albumin 25%}
  220864: {concept: colloid, label: Albumin 5%}
  225168: {concept: red_cells, label: Packed Red Blood Cells}
  220970: {concept: plasma, label: Fresh Frozen Plasma}
  225171: {concept: plasma, label: Cryoprecipitate}
  225170: {concept: platelet_transfusion, label: Platelets}

procedureevents:
  225441: {concept: renal_replacement, label: Hemodialysis}
  225802: {concept: renal_replacement, label: Dialysis - CRRT}
  225803: {concept: renal_replacement, label: Dialysis - CVVHD}
  225805: {concept: renal_replacement, label: Peritoneal Dialysis}
  225809: {concept: renal_replacement, label: Dialysis - CVVHDF}
  225955: {concept: renal_replacement, label: Dialysis - SCUF}
