# In the checkout: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: boltzbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      # The libraries come from PyPI, at the tested versions: Snakemake is not on conda-forge.
      - --constraint constraints.txt
      - --editable .[dev]
