# Every key is optional; README.md beside this file explains them.
format: 1
# cases: [keras-compile]
# matrix: [py314]
# scale: standard
# device: cpu
