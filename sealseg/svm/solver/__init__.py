"""The solver for the one quadratic program that classification, regression and SVDD all reduce to.

    minimize    ½ βᵀK β + linearᵀβ
    subject to  each βᵢ between 0 and boundᵢ (of either sign),  Σ βᵢ = total

With the gradient g = K β + linear, β is optimal when there is a bias b for which gᵢ + b ≥ 0 wherever
βᵢ could rise, and gᵢ + b ≤ 0 wherever it could fall: the KKT conditions. A weight that lies strictly
between its bounds is called free.

`sealseg.svm.fitting` is the way in. It chooses how to hold K (`gram`, `low_rank`), takes a warm start
(`admm`, `multilevel`), and hands that to the main loop in `decomposition`.
"""
