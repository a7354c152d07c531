"""Figures. A result describes a `chart.Chart`, which matplotlib or Plotly then draws.

`builders` and `axis_range` help to describe one. `output` is the way in to matplotlib: it calls
`layout` for the figure, `static` for each chart, and `marks` and `ticks` for what is in a chart.
`interactive` writes Plotly's JSON.
"""
