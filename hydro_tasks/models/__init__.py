"""One validation engine, the two studies, screening and SHAP."""
