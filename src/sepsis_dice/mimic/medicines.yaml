# Parts of the names by which medicines are found in `prescriptions` and `emar`, in any case.

# Those that mimic-code takes for antibiotics: generic names, then brands.
antibiotic: [
  amikacin, amoxicill, ampicillin, axetil, azithromycin, aztreonam, cefaclor, cefadroxil, cefazolin,
  cefdinir, cefditoren, cefepime, cefotan, cefotaxime, cefotetan, cefoxitin, cefpirome, cefpodoxime,
  cefprozil, ceftaroline, ceftazidime, ceftibuten, ceftriaxone, cefuroxime, cephalexin, cephalothin,
  chloramphenicol, cipro, clarithromycin, clavulanate, clindamycin, dirithromycin, doxycy,
  erythromycin, gentamicin, kanamycin, linezolid, meropenem, methicillin, metronidazole,
  minocycline, moxifloxacin, mupirocin, nafcillin, neomycin, nitrofurantoin, norfloxacin, ofloxacin,
  oxacillin, penicillin, piperacillin, rifampin, streptomycin, sulfadiazine, sulfamethoxazole,
  sulfisoxazole, tazobactam, tetracycline, tobramycin, trimethoprim, vancomycin, adoxa, ala-tet,
  alodox, amikin, ancef, augmentin, avelox, avidoxy, azactam, bactocill, bactrim, bactroban,
  bethkis, biaxin, bicillin, cayston, cedax, ceftin, claforan, cleocin, cubicin, doryx, duricef,
  dynacin, ery-tab, eryc, eryped, erythrocin, factive, flagyl, fortaz, furadantin, garamycin,
  keflex, kefzol, ketek, levaquin, lincocin, macrobid, macrodantin, maxipime, mefoxin, minocin,
  monodox, monurol, morgidox, moxatag, myrac, noroxin, ocudox, omnicef, oracea, oraxyl, panixine,
  pediazole, periostat, pfizerpen, primsol, proquin, raniclor, rifadin, rocephin, septra, smz-tmp,
  solodyn, spectracef, sulfatrim, suprax, synercid, tazicef, timentin, unasyn, vancocin, vantin,
  vibativ, vibra-tabs, vibramycin, zinacef, zithromax, zosyn, zyvox,
]
antifungal: [
  amphotericin, ambisome, anidulafungin, caspofungin, micafungin, fluconazole, isavuconazonium,
  posaconazole, voriconazole,
]
antiviral: [acyclovir, ganciclovir, foscarnet, oseltamivir, remdesivir]
# mimic-code's list also has these.
also_sign_of_infection: [amphotericin, anidulafungin]

# mg of hydrocortisone for 1 mg
corticosteroid:
  hydrocortisone: 1.0
  cortef: 1.0
  predniso: 4.0
  methylprednisolone: 5.0
  medrol: 5.0
  dexamethasone: 26.666667
  decadron: 26.666667
  betamethasone: 26.666667
