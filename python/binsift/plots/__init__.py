"""Figures. `charts` computes what each one shows; `static` and `interactive` draw that."""
