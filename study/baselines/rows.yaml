# The modules of this folder, in the order of the tables. pretrained_fknn has a stage of its own, and comes first.
baseline_rows: [pca_fknn, raw_fknn, raw_knn, perceptron, logistic, mlp, pca_quadratic, svm, tangent_knn]
