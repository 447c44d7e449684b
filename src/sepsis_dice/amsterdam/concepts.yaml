# What the cohort reads from AmsterdamUMCdb. docs/amsterdamumcdb.md explains every key, and how a
# file of your own (the setting cohort.concepts) adds to or amends this one. Each concept's kind,
# unit and range are those of ../icu/concepts.yaml.
#
# Item ids, names and units: the dictionaries of github.com/AmsterdamUMC/AmsterdamUMCdb
# (MIT licence, © 2019-2020 Patrick Thoral; Thoral et al. 2021, doi:10.1097/CCM.0000000000004916).
# Antibiotic ranks: github.com/tedinburgh/sepsis3-amsterdamumcdb (MIT licence, © 2021 tedinburgh).
# Selection, grouping and factors are model-labelled: no clinician has reviewed them.
#
# The legacy release is matched on ids and the OMOP release on names, odd spaces included.

units:
  0: None
  3: sec
  6: ml
  8: l
  15: /min
  26: l/min
  41: µg/l
  44: nmol/l
  53: "10^12/l"
  55: fl
  56: µmol
  59: °C
  62: g/l
  63: mg/l
  97: mmol/l
  99: µmol/l
  101: "10^9/l"
  152: kPa
  164: ml/cmH2O
  173: mmHg
  175: cmH2O
  177: mbar
  183: E/l
  186: IE/l
  191: Geen
  202: mE/l
  203: ng/l
  205: INR
  311: ml/min/1.73m2

# The order category is the only hint of a drug's route. Local routes never count.
categories:
  15: {name: Injecties Antimicrobiele middelen, route: intravenous}
  17: {name: Infuus - Colloid, route: other}
  21: {name: Niet iv Antimicrobiele middelen, route: enteral}
  23: {name: Injecties CZS/Sedatie/Analgetica, route: other}
  24: {name: Injecties Circulatie/Diuretica, route: other}
  25: {name: Injecties Haematologisch, route: other}
  27: {name: Injecties Overig, route: other}
  29: {name: Niet iv CZS/Sedatie/Analgetica, route: enteral}
  30: {name: Niet iv Circulatie/Diurese, route: enteral}
  55: {name: Infuus - Crystalloid, route: intravenous}
  61: {name: Infuus - Bloedproducten, route: other}
  65: {name: "2. Spuitpompen", route: pump}
  67: {name: Injecties Hormonen/Vitaminen/Mineralen, route: other}
  69: {name: Niet iv Zalven/Crèmes/Druppels, route: local}
  70: {name: Niet iv Tractus Respiratorius, route: local}
  71: {name: Niet iv Hormonen/Vitaminen/Mineralen, route: enteral}

measurements:
  heart_rate:
    items:
      6640: {name: Hartfrequentie, unit: 15}
  abp_systolic:
    items:
      6641: {name: ABP systolisch, unit: 173}
      8841: {name: ABP systolisch II, unit: 173}
  abp_mean:
    items:
      6642: {name: ABP gemiddeld, unit: 173}
      8843: {name: ABP gemiddeld II, unit: 173}
  abp_diastolic:
    items:
      6643: {name: ABP diastolisch, unit: 173}
      8842: {name: ABP diastolisch II, unit: 173}
  nibp_systolic:
    items:
      6678: {name: Niet invasieve bloeddruk systolisch, unit: 173}
  nibp_mean:
    items:
      6679: {name: Niet invasieve bloeddruk gemiddeld, unit: 173}
  nibp_diastolic:
    items:
      6680: {name: Niet invasieve bloeddruk diastolisch, unit: 173}
  resp_rate:
    items:
      12266: {name: Ademfreq., unit: 15}
      8873: {name: Ademfrequentie Evita, unit: 0}
      8874: {name: Ademfrequentie Monitor, unit: 0, fallback: true}
  spo2:
    items:
      6709: {name: Saturatie (Monitor), unit: 0}
  temperature:
    items:
      8658: {name: Temp Bloed, unit: 59}
      13952: {name: Temp Blaas, unit: 59}
      16110: {name: Temp Oesophagus, unit: 59}
      13058: {name: Temp Rectaal, unit: 59}
      13059: {name: Temp Lies, unit: 59}
      13060: {name: Temp Axillair, unit: 59}
      13061: {name: Temp Oraal, unit: 59}
      13062: {name: Temp Oor, unit: 59}
  temperature_skin:
    items:
      13063: {name: Temp Huid, unit: 59}
      8662: {name: Temperatuur Perifeer 1, unit: 59}
      8659: {name: Temperatuur Perifeer 2, unit: 59}
  cvp:
    items:
      6655: {name: CVD, unit: 173}
      20926: {name: CVDm-gekoppeld, unit: 173}
  pap_systolic:
    items:
      6644: {name: PAP systolisch, unit: 173}
  pap_mean:
    items:
      6645: {name: PAP gemiddeld, unit: 173}
  pap_diastolic:
    items:
      6646: {name: PAP diastolisch, unit: 173}
  cardiac_output:
    items:
      20955: {name: CCO, unit: 26}
  icp:
    items:
      8835: {name: Intracraniële druk, unit: 173}
  etco2:
    items:
      6707: {name: End tidal CO2 concentratie, unit: 173}
      8885: {name: End Tidal CO2 mmHG, unit: 173}
  peep:
    items:
      12284: {name: PEEP (Set), unit: 175}
      8862: {name: PEEP/CPAP, unit: 177, factor: 1.01972}
      16250: {name: Zephyros PEEP, unit: 175}
  peep_measured:
    items:
      6694: {name: Eind exp. druk, unit: 175}
      8879: {name: PEEP (gemeten), unit: 177, factor: 1.01972}
  fio2:
    items:
      12279: {name: O2 concentratie, unit: 191}
      6699: {name: "FiO2 %", unit: 191}
      12369: {name: "SET %O2", unit: 191}
      16246: {name: Zephyros FiO2, unit: 191}
  fio2_set:
    items:
      12282: {name: O2 concentratie (Set), unit: 191}
  o2_flow:
    items:
      8845: {name: O2 l/min, unit: 26}
      10387: {name: Zuurstof toediening (bloed), unit: 26}
      18587: {name: Zuurstof toediening, unit: 191}
  peak_pressure:
    items:
      12281: {name: Piek druk, unit: 175}
      8877: {name: Peak druk, unit: 177, factor: 1.01972}
  plateau_pressure:
    items:
      12280: {name: Pauze druk, unit: 175}
  mean_airway_pressure:
    items:
      12278: {name: Mean luchtweg druk, unit: 175}
  pressure_support:
    items:
      12286: {name: PS boven PEEP (Set), unit: 175}
      8865: {name: ASB, unit: 177, factor: 1.01972}
  pressure_control:
    items:
      12285: {name: PC boven PEEP (Set), unit: 175}
  tidal_volume:
    items:
      12275: {name: Exp. tidal volume, unit: 6}
  minute_volume:
    items:
      12273: {name: Exp. minuut volume, unit: 26}
      8870: {name: VE, unit: 26}
  resp_rate_set:
    items:
      12283: {name: Adem Frequentie (Set), unit: 15}
  compliance:
    items:
      12561: {name: Cdyn, unit: 164}
  pao2:
    items:
      9996: {name: PO2 (bloed), unit: 173}
      7433: {name: PO2, unit: 173}
      21214: {name: PO2 (bloed) - kPa, unit: 152, factor: 7.50062}
  paco2:
    items:
      9990: {name: pCO2 (bloed), unit: 173}
      6846: {name: PCO2, unit: 173}
      21213: {name: PCO2 (bloed) - kPa, unit: 152, factor: 7.50062}
  ph:
    items:
      12310: {name: pH (bloed), unit: 191}
      6848: {name: PH, unit: 0}
  bicarbonate:
    items:
      9992: {name: Act.HCO3 (bloed), unit: 97}
      6810: {name: HCO3, unit: 97}
  base_excess:
    items:
      9994: {name: B.E. (bloed), unit: 97}
      6807: {name: B.E., unit: 97}
  sao2:
    items:
      12311: {name: O2-Saturatie (bloed), unit: 191, factor: 100}
      8903: {name: SO2, unit: 0}
  lactate:
    items:
      10053: {name: Lactaat (bloed), unit: 97}
      6837: {name: Laktaat, unit: 97}
      9580: {name: Laktaat Astrup, unit: 97}
  anion_gap:
    items:
      9559: {name: Anion-Gap (bloed), unit: 97}
  glucose:
    items:
      9947: {name: Glucose (bloed), unit: 97}
      6833: {name: Glucose Bloed, unit: 97}
      9557: {name: Glucose Astrup, unit: 97}
  leukocytes:
    items:
      9965: {name: Leuco's (bloed), unit: 101}
      6779: {name: Leucocyten, unit: 101}
  platelets:
    items:
      9964: {name: Thrombo's (bloed), unit: 101}
      6797: {name: Thrombocyten, unit: 101}
      10409: {name: Thrombo's citr. bloed (bloed), unit: 101}
      14252: {name: Thrombo CD61 (bloed), unit: 101}
  aptt:
    items:
      11944: {name: "APTT  (bloed)", unit: 3}
      17982: {name: APTT (bloed), unit: 3}
      6771: {name: Cephalinetyd, unit: 3}
  inr:
    items:
      11893: {name: Prothrombinetijd (bloed), unit: 205}
      11894: {name: "Prothrombinetijd  (bloed)", unit: 205}
  fibrinogen:
    items:
      10175: {name: "Fibrinogeen  (bloed)", unit: 62}
      9989: {name: Fibrinogeen (bloed), unit: 62}
      6776: {name: Fibrinogeen, unit: 62}
  hemoglobin:
    items:
      9960: {name: Hb (bloed), unit: 97}
      10286: {name: Hb(v.Bgs) (bloed), unit: 97}
      6778: {name: Hemoglobine, unit: 97}
      9553: {name: CtHB Astrup, unit: 97}
      19703: {name: Hb poct (bloed), unit: 97}
  hematocrit:
    items:
      11423: {name: Ht (bloed), unit: 191}
      11545: {name: Ht(v.Bgs) (bloed), unit: 191}
      6777: {name: Hematocriet, unit: 8}
  erythrocytes:
    items:
      9962: {name: Ery's (bloed), unit: 53}
  mcv:
    items:
      9968: {name: MCV (bloed), unit: 55}
  neutrophils:
    items:
      14254: {name: Neutro's app (bloed), unit: 101}
  lymphocytes:
    items:
      14258: {name: Lymfocyten (bloed), unit: 101}
  monocytes:
    items:
      14260: {name: Monocyten (bloed), unit: 101}
  eosinophils:
    items:
      9967: {name: Eo app (bloed), unit: 101}
  sodium:
    items:
      9924: {name: Natrium (bloed), unit: 97}
      10284: {name: Na (onv.ISE) (bloed), unit: 97}
      6840: {name: Natrium, unit: 97}
      9555: {name: Natrium Astrup, unit: 97}
  potassium:
    items:
      9927: {name: Kalium (bloed), unit: 97}
      10285: {name: K (onv.ISE) (bloed), unit: 97}
      6835: {name: Kalium, unit: 97}
      9556: {name: Kalium Astrup, unit: 97}
  chloride:
    items:
      9930: {name: Chloor (bloed), unit: 97}
      14413: {name: Cl (onv.ISE) (bloed), unit: 97}
      9558: {name: Chloor Astrup, unit: 97}
  calcium:
    items:
      9933: {name: Calcium totaal (bloed), unit: 97}
      6817: {name: Calcium, unit: 97}
  calcium_ionised:
    items:
      10267: {name: Ca-ion (7.4) (bloed), unit: 97}
      9560: {name: Ca++ Astrup, unit: 97}
      9561: {name: CA++(7.4) Astrup, unit: 97}
      8915: {name: CA++(7.4), unit: 97}
  magnesium:
    items:
      9952: {name: Magnesium (bloed), unit: 97}
      6839: {name: Magnesium, unit: 97}
  phosphate:
    items:
      9935: {name: Fosfaat (bloed), unit: 97}
      6828: {name: Fosfaat, unit: 97}
  creatinine:
    items:
      9941: {name: Kreatinine (bloed), unit: 99}
      6836: {name: Kreatinine, unit: 56}
      14216: {name: KREAT enzym. (bloed), unit: 99}
  urea:
    items:
      9943: {name: Ureum (bloed), unit: 97}
      6850: {name: Ureum, unit: 97}
  egfr:
    items:
      14442: {name: eGFR(MDRD) (bloed), unit: 311}
  bilirubin:
    items:
      9945: {name: Bilirubine (bloed), unit: 99}
      6813: {name: Bili Totaal, unit: 56}
  albumin:
    items:
      9937: {name: Alb.Chem (bloed), unit: 62}
      6801: {name: Albumine chemisch, unit: 62}
  alt:
    items:
      11978: {name: ALAT (bloed), unit: 183}
      6800: {name: ALAT, unit: 186}
  ast:
    items:
      11990: {name: ASAT (bloed), unit: 183}
      6806: {name: ASAT, unit: 186}
  alkaline_phosphatase:
    items:
      11984: {name: Alk.Fosf. (bloed), unit: 183}
      6803: {name: Alk. Fosfatase, unit: 186}
  ggt:
    items:
      12071: {name: Y-GT (bloed), unit: 183}
  ldh:
    items:
      12023: {name: LD (bloed), unit: 183}
  amylase:
    items:
      11986: {name: Amylase (bloed), unit: 183}
  ck:
    items:
      11998: {name: CK (bloed), unit: 183}
      6822: {name: CK, unit: 186}
  ck_mb:
    items:
      10413: {name: MB-Massa (bloed), unit: 41}
  troponin_t:
    items:
      10407: {name: TroponineT (bloed), unit: 41}
  nt_probnp:
    items:
      14249: {name: NT-proBNP (bloed), unit: 203}
  crp:
    items:
      10079: {name: CRP (bloed), unit: 63}
      6825: {name: CRP, unit: 63}
  procalcitonin:
    items:
      15775: {name: Procalcitonine (bloed), unit: 41}
  cortisol:
    items:
      10238: {name: Cortisol (bloed), unit: 44}
      10751: {name: Cortisol in bloed, unit: 44}
  tsh:
    items:
      11925: {name: TSH (bloed), unit: 202}
  # Volumes lost. Container readings ("Stand") and targets are no volumes and are left out.
  urine:
    tenfold_above: 2500
    items:
      8794: {name: UrineCAD, unit: 6}
      8796: {name: UrineSupraPubis, unit: 6}
      8798: {name: UrineSpontaan, unit: 6}
      8800: {name: UrineIncontinentie, unit: 6}
      8803: {name: UrineUP, unit: 6}
      10743: {name: Nefrodrain li Uit, unit: 6}
      10745: {name: Nefrodrain re Uit, unit: 6}
      19921: {name: UrineSplint Li, unit: 6}
      19922: {name: UrineSplint Re, unit: 6}
  fluid_out_other:
    items:
      8805: {name: CVVH Onttrokken, unit: 6}
      8806: {name: Hemodialyse onttrekken, unit: 6}
      8808: {name: Peritoneaaldialyse, unit: 6}
      8699: {name: Thoraxdrain1 Productie, unit: 6}
      8700: {name: Thoraxdrain2 Productie, unit: 6}
      8701: {name: Thoraxdrain3 Productie, unit: 6}
      12503: {name: Thoraxdrain4 Productie, unit: 6}
      12504: {name: Thoraxdrain5 Productie, unit: 6}
      12506: {name: Thoraxdrain6 Productie, unit: 6}
      8717: {name: Wonddrain1 Productie, unit: 6}
      8719: {name: Wonddrain2 Productie, unit: 6}
      8720: {name: Wonddrain3 Productie, unit: 6}
      8721: {name: Wonddrain4 Productie, unit: 6}
      14428: {name: Wonddrain5 Productie, unit: 6}
      14429: {name: Wonddrain6 Productie, unit: 6}
      9626: {name: Wondlekkage, unit: 6}
      8789: {name: Ontlasting, unit: 6}
      8774: {name: Maaghevel, unit: 6}
      8777: {name: MaagRetentieWeg, unit: 6}
      8780: {name: Braken, unit: 6}
      8925: {name: Maagzuig, unit: 6}
      8784: {name: Jejunostoma, unit: 6}
      8786: {name: Ileostoma, unit: 6}
      8788: {name: Colostoma, unit: 6}
      8770: {name: Ventrikeldrain1 Uit, unit: 6}
      13495: {name: Ventrikeldrain2 Uit, unit: 6}
      9360: {name: Lumbaaldrain Uit, unit: 6}
      13031: {name: Spinaaldrain Uit, unit: 6}
      15257: {name: Cisternale drain Uit, unit: 6}
      12580: {name: Galdrain Uit, unit: 6}
      9564: {name: NDT-syst., unit: 6}
      10592: {name: Ascitespunctie, unit: 6}
      10595: {name: Pleurapunctie, unit: 6}
      8792: {name: Bloedverlies, unit: 6}
      12553: {name: Fistel, unit: 6}
      8772: {name: Pericarddrain Uit, unit: 6}

# Items picked from a list. Each choice is id: [text, score].
scales:
  gcs_eyes:
    items:
      6732:
        name: Actief openen van de ogen
        choices:
          1: [Spontane reactie, 4]
          2: [Reactie op verbale prikkel, 3]
          3: [Reactie op pijnprikkel, 2]
          4: [Geen reactie, 1]
      13077:
        name: A_Eye
        choices:
          1: [Niet, 1]
          2: [Op pijn, 2]
          3: [Op aanspreken, 3]
          4: [Spontaan, 4]
      14470:
        name: RA_Eye
        choices:
          5: [Niet, 1]
          7: [Op aanspreken, 3]
          8: [Spontaan, 4]
      16628:
        name: MCA_Eye
        choices:
          5: [Niet, 1]
          6: [Op pijn, 2]
          7: [Op aanspreken, 3]
          8: [Spontaan, 4]
      19635:
        name: E_EMV_NICE_24uur
        choices:
          5: [Geen reactie, 1]
          6: [Reactie op pijnprikkel, 2]
          7: [Reactie op verbale prikkel, 3]
          8: [Spontane reactie, 4]
      19638:
        name: E_EMV_NICE_Opname
        choices:
          9: [Geen reactie, 1]
          10: [Reactie op pijnprikkel, 2]
          11: [Reactie op verbale prikkel, 3]
          12: [Spontane reactie, 4]
  gcs_motor:
    items:
      6734:
        name: Beste motore reactie van de armen
        choices:
          1: [Volgt verbale commando's op, 6]
          2: [Localiseert pijn, 5]
          3: [Spastische reactie (terugtrekken), 4]
          4: [Decortatie reflex (abnormaal buigen), 3]
          5: [Strekken, 2]
          6: [Geen reactie, 1]
      13072:
        name: A_Motoriek
        choices:
          1: [Geen reactie, 1]
          2: [Strekken op pijn, 2]
          3: [Abnormaal buigen bij pijn, 3]
          4: [Terugtrekken bij pijn, 4]
          5: [Localiseren pijn, 5]
          6: [Voert opdrachten uit, 6]
      14476:
        name: RA_Motoriek
        choices:
          7: [Geen reactie, 1]
          10: [Terugtrekken bij pijn, 4]
          11: [Localiseren pijn, 5]
          12: [Voert opdrachten uit, 6]
      16634:
        name: MCA_Motoriek
        choices:
          7: [Geen reactie, 1]
          8: [Strekken op pijn, 2]
          9: [Abnormaal buigen bij pijn, 3]
          10: [Terugtrekken bij pijn, 4]
          11: [Localiseren pijn, 5]
          12: [Voert opdrachten uit, 6]
      19636:
        name: M_EMV_NICE_24uur
        choices:
          7: [Geen reactie, 1]
          8: [Strekken, 2]
          9: [Decortatie reflex (abnormaal buigen), 3]
          10: [Spastische reactie (terugtrekken), 4]
          11: [Localiseert pijn, 5]
          12: [Volgt verbale commando's op, 6]
      19639:
        name: M_EMV_NICE_Opname
        choices:
          13: [Geen reactie, 1]
          14: [Strekken, 2]
          15: [Decortatie reflex (abnormaal buigen), 3]
          16: [Spastische reactie (terugtrekken), 4]
          17: [Localiseert pijn, 5]
          18: [Volgt verbale commando's op, 6]
  gcs_verbal:  # an intubated patient scores 1
    items:
      6735:
        name: Beste verbale reactie
        choices:
          1: [Helder en adequaat (communicatie mogelijk), 5]
          2: [Verwarde conversatie, 4]
          3: ["Onduidelijke woorden (pogingen tot communicatie, maar onduidelijk)", 3]
          4: [Onbegrijpelijke geluiden, 2]
          5: [Geen reactie (geen zichtbare poging tot praten), 1]
          8: [Geïntubeerd, 1]
      13066:
        name: A_Verbal
        choices:
          1: [Geen geluid, 1]
          2: [Onverstaanbare woorden, 2]
          3: [Onjuiste woorden, 3]
          4: [Verwarde taal, 4]
          5: [Georiënteerd, 5]
      14482:
        name: RA_Verbal
        choices:
          6: [Geen geluid, 1]
          9: [Verwarde taal, 4]
          10: [Georiënteerd, 5]
      16640:
        name: MCA_Verbal
        choices:
          6: [Geen geluid, 1]
          7: [Onverstaanbare woorden, 2]
          8: [Onjuiste woorden, 3]
          9: [Verwarde taal, 4]
          10: [Georiënteerd, 5]
      19637:
        name: V_EMV_NICE_24uur
        choices:
          9: [Geïntubeerd, 1]
          10: [Geen reactie (geen zichtbare poging tot praten), 1]
          11: [Onbegrijpelijke geluiden, 2]
          12: ["Onduidelijke woorden (pogingen tot communicatie, maar onduidelijk)", 3]
          13: [Verwarde conversatie, 4]
          14: [Helder en adequaat (communicatie mogelijk), 5]
      19640:
        name: V_EMV_NICE_Opname
        choices:
          15: [Geïntubeerd, 1]
          16: [Geen reactie (geen zichtbare poging tot praten), 1]
          17: [Onbegrijpelijke geluiden, 2]
          18: ["Onduidelijke woorden (pogingen tot communicatie, maar onduidelijk)", 3]
          19: [Verwarde conversatie, 4]
          20: [Helder en adequaat (communicatie mogelijk), 5]
  o2_device:  # 0 room air, 1 nasal, 2 mask, 3 reservoir
    items:
      8189:
        name: Toedieningsweg
        choices:
          1: [Diep Nasaal, 2]
          2: [Nasaal, 1]
          3: [Kapje, 2]
          4: [Kunstneus, 2]
          7: [O2-bril, 1]
          8: [Kinnebak, 2]
          9: [Nebulizer, 2]
          10: [Waterset, 3]
          11: [Trach.stoma, 3]
          12: [B.Lucht, 0]
          13: [Ambu, 3]
          14: [Guedel, 3]
          15: [DL-tube, 3]
          16: [CPAP, 3]
          17: [Non-Rebreathing masker, 3]
          18: [Spreekcanule, 2]
          19: [Spreekklepje, 2]
  rass:
    items:
      14444:
        name: RASS score
        choices:
          1: ["+4 strijdlustig", 4]
          2: ["+3 erg geagiteerd", 3]
          3: ["+2 geagiteerd", 2]
          4: ["+1 onrustig", 1]
          5: ["0 alert en kalm", 0]
          6: ["-1 slaperig", -1]
          7: ["-2 lichte sedatie", -2]
          8: ["-3 matige sedatie", -3]
          9: ["-4 diepe sedatie", -4]
          10: ["-5 niet wekbaar", -5]
  ventilator_mode:  # 0 off, 1 non-invasive, 2 invasive
    form: false
    items:
      12290:
        name: Ventilatie Mode (Set)
        choices:
          1: [Stand By, 0]
          2: [PC, 2]
          3: [VC, 2]
          4: [PRVC, 2]
          5: [VS, 2]
          6: [SIMV(VC)+PS, 2]
          7: [SIMV(PC)+PS, 2]
          8: [PS/CPAP, 2]
          9: [Bi Vente, 2]
          10: [PC (No trig), 2]
          11: [VC (No trig), 2]
          12: [PRVC (No trig), 2]
          13: [PS/CPAP (trig), 2]
          14: [VC (trig), 2]
          15: [PRVC (trig), 2]
          16: [PC in NIV, 1]
          17: [PS/CPAP in NIV, 1]
          18: [NAVA, 2]
      9534: {name: Type beademing Evita 1, any_choice: 2}
      6685: {name: Type Beademing Evita 4, any_choice: 2}

# Read by their text, by rules of their own.
markers:
  specimen_source:
    items:
      11646: {name: Afname (bloed)}
      7432: {name: Afnameplaats}
  code_status:  # I is full treatment, II no resuscitation, III comfort care only
    items:
      10673: {name: Beleid}
  surgical_diagnosis:
    items:
      13116: {name: D_Thoraxchirurgie_CABG en Klepchirurgie}
      16671: {name: DMC_Thoraxchirurgie_CABG en Klepchirurgie}
      13117: {name: D_Thoraxchirurgie_Cardio anders}
      16672: {name: DMC_Thoraxchirurgie_Cardio anders}
      13118: {name: D_Thoraxchirurgie_Aorta chirurgie}
      16670: {name: DMC_Thoraxchirurgie_Aorta chirurgie}
      13119: {name: D_Thoraxchirurgie_Pulmonale chirurgie}
      16673: {name: DMC_Thoraxchirurgie_Pulmonale chirurgie}
      13121: {name: D_Algemene chirurgie_Buikchirurgie}
      16643: {name: DMC_Algemene chirurgie_Buikchirurgie}
      13123: {name: D_Algemene chirurgie_Endocrinologische chirurgie}
      16644: {name: DMC_Algemene chirurgie_Endocrinologische chirurgie}
      13145: {name: D_Algemene chirurgie_KNO/Overige}
      16645: {name: DMC_Algemene chirurgie_KNO/Overige}
      13125: {name: D_Algemene chirurgie_Orthopedische chirurgie}
      16646: {name: DMC_Algemene chirurgie_Orthopedische chirurgie}
      13122: {name: D_Algemene chirurgie_Transplantatie chirurgie}
      16647: {name: DMC_Algemene chirurgie_Transplantatie chirurgie}
      13124: {name: D_Algemene chirurgie_Trauma}
      16648: {name: DMC_Algemene chirurgie_Trauma}
      13126: {name: D_Algemene chirurgie_Urogenitaal}
      16649: {name: DMC_Algemene chirurgie_Urogenitaal}
      13120: {name: D_Algemene chirurgie_Vaatchirurgie}
      16650: {name: DMC_Algemene chirurgie_Vaatchirurgie}
      13128: {name: D_Neurochirurgie _Vasculair chirurgisch}
      16661: {name: DMC_Neurochirurgie _Vasculair chirurgisch}
      13129: {name: D_Neurochirurgie _Tumor chirurgie}
      16660: {name: DMC_Neurochirurgie _Tumor chirurgie}
      13130: {name: D_Neurochirurgie_Overige}
      16662: {name: DMC_Neurochirurgie_Overige}
      18596: {name: "Apache II Operatief  Gastr-intenstinaal"}
      18597: {name: Apache II Operatief Cardiovasculair}
      18598: {name: Apache II Operatief Hematologisch}
      18599: {name: Apache II Operatief Metabolisme}
      18600: {name: Apache II Operatief Neurologisch}
      18601: {name: Apache II Operatief Renaal}
      18602: {name: Apache II Operatief Respiratoir}
      17008: {name: APACHEIV Post-operative cardiovascular}
      17009: {name: APACHEIV Post-operative gastro-intestinal}
      17010: {name: APACHEIV Post-operative genitourinary}
      17011: {name: APACHEIV Post-operative hematology}
      17012: {name: APACHEIV Post-operative metabolic}
      17013: {name: APACHEIV Post-operative musculoskeletal /skin}
      17014: {name: APACHEIV Post-operative neurologic}
      17015: {name: APACHEIV Post-operative respiratory}
      17016: {name: APACHEIV Post-operative transplant}
      17017: {name: APACHEIV Post-operative trauma}
      18669: {name: NICE APACHEII diagnosen, choice_ids: [1, 26]}
      18671: {name: NICE APACHEIV diagnosen, choice_ids: [222, 452]}

processes:
  ventilation:
    items:
      9328: {name: Beademen}
  ventilation_noninvasive:
    items:
      10740: {name: Beademen non-invasief}
  tube:
    items:
      12634: {name: Tube}
      12635: {name: Tracheostoma}
  renal_replacement:
    items:
      12465: {name: CVVH}
      16363: {name: Hemodialyse}

drugs:
  # Factors give mg of hydrocortisone. Fludrocortisone, a mineralocorticoid, is left out.
  corticosteroid:
    items:
      7106: {name: Hydrocortison (Solu Cortef)}
      6922: {name: Prednisolon (Prednison), factor: 4}
      9130: {name: Prednisonum, factor: 4}
      8132: {name: Methylprednisolon (Solu-Medrol), factor: 5}
      6995: {name: Dexamethason, factor: 26.666667}
      9042: {name: Celestone, factor: 26.666667}
      9129: {name: Prednisolon druppels, factor: 4}
  noradrenaline:
    items:
      7229: {name: Noradrenaline (Norepinefrine)}
  adrenaline:
    items:
      6818: {name: Adrenaline (Epinefrine)}
  dopamine:
    items:
      7179: {name: Dopamine (Inotropin)}
  dobutamine:
    items:
      7178: {name: Dobutamine (Dobutrex)}
  phenylephrine:
    items:
      19929: {name: Fenylefrine}
  terlipressin:
    items:
      12467: {name: Terlipressine (Glypressin)}
  enoximone:
    items:
      7196: {name: Enoximon (Perfan)}
  isoprenaline:
    items:
      7135: {name: Isoprenaline (Isuprel)}
  propofol:
    items:
      7480: {name: Propofol (Diprivan)}
  midazolam:
    items:
      7194: {name: Midazolam (Dormicum)}
  fentanyl:
    items:
      7219: {name: Fentanyl}
  morphine:
    items:
      7225: {name: Morfine}
  clonidine:
    items:
      6964: {name: Clonidine (Catapresan)}
  furosemide:
    items:
      7244: {name: Furosemide (Lasix)}
  amiodarone:
    items:
      6844: {name: Amiodaron Oplaaddosis}
      9015: {name: Amiodaron Onderhoudsdosis}
  insulin:
    items:
      7624: {name: Actrapid (Insuline)}
      9014: {name: Velosuline (Insuline)}
      19129: {name: Insuline aspart (Novorapid)}
  heparin:
    items:
      7930: {name: Heparine}
  crystalloid:
    items:
      7291: {name: "NaCl 0,45%/Glucose 2,5%"}
      7293: {name: "NaCl 0,9 %"}
      7316: {name: Ri-Lac (Ringers lactaat)}
      7257: {name: "Glucose 5 %"}
  colloid:
    items:
      7252: {name: Gelofusine}
      8932: {name: "Haes 10%"}
      8933: {name: "Albumine 20%"}
  red_cells:
    items:
      8429: {name: Gefiltreerde Ery's}
  plasma:
    items:
      7367: {name: Fresh Frozen Plasma}
  platelet_transfusion:
    items:
      7369: {name: Thrombocyten suspensie}
  # Rank is breadth of spectrum; a drug without one never signals infection. Against the published
  # list, flucloxacillin gains rank 1 and enteral colistin (gut decontamination) loses rank 4.
  antibiotic:
    items:
      7185: {name: Doxycycline (Vibramycine), rank: 1}
      9142: {name: Tetracycline, rank: 1}
      19764: {name: Tigecycline (Tygacil), rank: 4}
      9047: {name: Chlooramfenicol, rank: 2}
      6847: {name: Amoxicilline (Clamoxyl/Flemoxin), rank: 1}
      9128: {name: Piperacilline (Pipcil), rank: 3}
      6871: {name: Benzylpenicilline (Penicilline), rank: 1}
      9037: {name: Feneticilline (Broxil), rank: 1}
      9029: {name: Amoxicilline/Clavulaanzuur (Augmentin), rank: 2}
      7123: {name: Imipenem (Tienam), rank: 4}
      9151: {name: Cefuroxim (Zinacef), rank: 2}
      6917: {name: Ceftazidim (Fortum), rank: 3}
      9133: {name: Ceftriaxon (Rocephin), rank: 2}
      9030: {name: Aztreonam (Azactam), rank: 4}
      8127: {name: Meropenem (Meronem), rank: 4}
      7208: {name: Erythromycine (Erythrocine), rank: 2, prophylaxis: low_dose}
      8546: {name: Claritromycine (Klacid), rank: 2}
      13057: {name: Azitromycine (Zithromax), rank: 2}
      6958: {name: Clindamycine (Dalacin), rank: 2}
      7044: {name: Tobramycine (Obracin), rank: 1}
      7235: {name: Gentamicine (Garamycin), rank: 3}
      9109: {name: Neomycine sulfaat, rank: 4}
      6834: {name: Amikacine (Amukin), rank: 4}
      6948: {name: Ciprofloxacine (Ciproxin), rank: 2}
      9117: {name: Norfloxacine (Noroxin), rank: 2}
      12398: {name: Levofloxacine (Tavanic), rank: 2}
      12956: {name: Moxifloxacin (Avelox), rank: 2}
      7064: {name: Vancomycine, rank: 3, prophylaxis: cardiac_surgery}
      8549: {name: Belcomycine (Colistinesulfaat) 4 x dgs}
      10584: {name: Belcomycine (Colistinesulfaat) 6 x dgs}
      20175: {name: Colistine, rank: 4}
      20176: {name: Colistine Inhalatie, rank: 4}
      8942: {name: Metronidazol-Flagyl, rank: 1}
      7187: {name: Metronidazol (Flagyl), rank: 1}
      14236: {name: Nitrofurantoïne ( Furadantine), rank: 1}
      19137: {name: Linezolid (Zyvoxid), rank: 4}
      19773: {name: Daptomycine (Cubicin), rank: 4}
      8394: {name: Co-Trimoxazol (Bactrimel), rank: 1}
      9052: {name: Co-trimoxazol forte (Bactrimel), rank: 1}
      6919: {name: Cefotaxim (Claforan), rank: 2, prophylaxis: first_four_days}
      7227: {name: Flucloxacilline (Stafoxil/Floxapen), rank: 1}
      6953: {name: Rifampicine (Rifadin)}
      9152: {name: Cefazoline (Kefzol)}
      9075: {name: Fusidinezuur (Fucidin)}
      8229: {name: Myambutol (ethambutol)}
      12953: {name: Ethambutol (Myambutol)}
      8230: {name: Isoniazide sulfaat (INH)}
      8231: {name: Pyrazinamide}
  antiviral:
    items:
      6811: {name: Aciclovir (Zovirax)}
      8457: {name: Valaciclovir (Zelitrex)}
      7232: {name: Ganciclovir (Cymevene)}
      13016: {name: Valganciclovir (Valcyte)}
      7243: {name: Foscarnet trinatrium (Foscavir)}
      19571: {name: Oseltamivir (Tamiflu)}
      20357: {name: Ribavirine}
      13026: {name: Lopinavir / Ritonavir (capsule) (Kelatra)}
      13486: {name: Lopinavir / Ritonavir (drank) (Kelatra)}
      13029: {name: Tenofovirdisoproxil (Viread)}
      13489: {name: Lamivudine (Epivir)}
      14211: {name: Didanosine (Videx)}
      19051: {name: Efavirenz/Emtricitabine/Tenofovirdisoproxil (Atripla)}
      19052: {name: Abacavir (Ziagen)}
      19738: {name: Ritonavir (Norvir)}
      19739: {name: Atazanavir (Reyataz)}
      19740: {name: Emtricitabine (Emtriva)}
      19741: {name: Emtricitabine/tenofovirdisoproxil (Truvada)}
      19774: {name: Darunavir (Prezista)}
  antifungal:
    items:
      7231: {name: Fluconazol (Diflucan)}
      8547: {name: Voriconazol(VFEND)}
      9542: {name: Itraconazol (Trisporal)}
      19763: {name: Posaconazol (Noxafil)}
      13485: {name: Ketoconazol (Nizoral)}
      9458: {name: Caspofungine}
      15739: {name: Ecalta (Anidulafungine)}
      7450: {name: Amfotericine B (Fungizone)}
      12772: {name: "Amfotericine B lipidencomplex  (Abelcet)"}
      18675: {name: Amfotericine B in liposomen (Ambisome )}
      7233: {name: Flucytosine (Ancotil)}
