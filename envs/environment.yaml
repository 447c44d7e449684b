# For `--sdm conda`. Scripts import sepsis_dice from the Python that launched Snakemake, so both
# need the same Python version. requirements.lock is the main route and the exact one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.11
  - beautifulsoup4 >=4.12
  - fastexcel >=0.12
  - gymnasium >=1.1
  - inflate64 >=1
  - jinja2 >=3.1
  - lightgbm >=4.5
  - matplotlib-base >=3.9
  - numpy >=2
  - pandas >=2.2
  - pyarrow >=20
  - pydantic >=2.9
  - pyreadstat >=1.3
  - python-isal >=1.7
  - pytorch-cpu
  - pyyaml >=6
  - scikit-learn >=1.6
  - scipy >=1.14
  - tqdm >=4.66
  - pip
  - pip:
      - polars>=2.2
      - sb3-contrib>=2.7
