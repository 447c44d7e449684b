# For `--sdm conda`. Scripts import sepsis_dice from the Python that launched Snakemake, so both
# need the same Python version. requirements.lock is the main route and the exact one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python =3.15
  - pip
  - pip:
      - beautifulsoup4>=4.15
      - fastexcel>=0.22
      - gymnasium>=1.4
      - inflate64>=1.0
      - isal>=1.9
      - jinja2>=3.1
      - lightgbm>=4.7
      - matplotlib>=3.11
      - numpy>=2.6
      - pandas>=3.1
      - polars>=2.2
      - pyarrow>=27.0
      - pydantic>=2.14
      - pyreadstat>=1.3
      - pyyaml>=6.0
      - sb3-contrib>=2.9
      - scikit-learn>=1.10
      - scipy>=1.18
      - stable-baselines3>=2.9
      - threadpoolctl>=3.8
      - torch>=2.16
      - tqdm>=4.70
