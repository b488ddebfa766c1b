version: 1
metadata:
  platforms: [osx-arm64, linux-64]
package:
- name: python
  version: 3.11.4
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: https://conda.example/conda-forge/osx-arm64/python-3.11.4-h1_0_cpython.conda
- name: python
  version: 3.11.9
  manager: conda
  platform: linux-64
  dependencies:
    tzdata: ''
  url: https://conda.example/conda-forge/linux-64/python-3.11.9-h1_0_cpython.conda
- name: keras
  version: '3.4'
  manager: pip
  platform: linux-64
  dependencies:
    scipy: 1.13.0
    python: '>=3.9'
  url: https://files.example/keras-3.4-py3-none-any.whl
