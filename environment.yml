# In the checkout: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: boltzbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch-cpu=2.13 # for CUDA: pytorch-gpu
  - numpy>=2
  - pandas>=2.2
  - pillow>=11
  - pooch>=1.8
  - safetensors>=0.5
  - scikit-learn>=1.6
  - scipy>=1.14
  - tqdm>=4.66
  - anywidget>=0.9
  - ipywidgets>=8.1
  - jupyterlab>=4.3
  - jupytext>=1.17
  - papermill>=2.6,<3
  - matplotlib-base>=3.10 # `matplotlib` would bring Qt
  - seaborn-base>=0.13
  - tabulate>=0.9
  - pytest>=8.3
  - nbval>=0.11
  - pip
  - pip:
      # This package and the rest of pyproject.toml: Snakemake is not on conda-forge.
      - --editable .[dev]
