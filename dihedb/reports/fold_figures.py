"""Figures of folding: a distogram beside the true distances, and TM-score against restarts."""

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray

from dihedb.errors import DihedbError
from dihedb.reports.style import FAINT, PANEL_WIDTH, label, styled
from dihedb.store.store import Store

DISTANCE_RANGE = (2.0, 22.0)  # Å
MOST_RUNS = 8  # lines that can be told apart
NO_FOLDS = "there is no such fold. `dihedb fold --dataset default` folds and stores some chains."

# The chain of median TM-score, so that the picture is typical rather than flattering; of the latest
# run that predicts, if there is one.
_CHOSEN = """
    select * from fold_scores
    where $dataset is null or dataset = $dataset
    order by
        contains(arm, 'blur='), contains(arm, ':'), run_id desc,
        abs(tm_score - median(tm_score) over (partition by run_id)), entry_id, chain_id
    limit 1
"""


@styled()
def distogram_figure(store: Store, dataset: str | None = None) -> Figure:
    """A fold's most probable distances beside the true ones."""
    with store.read() as con:
        chosen = con.frame(_CHOSEN, {"dataset": dataset})
        rows = con.frame(
            "select modal_distances, true_distances from fold_residues "
            "semi join chosen using (run_id, entry_id, chain_id) order by position",
            chosen=chosen,
        )
    if chosen.is_empty():
        raise DihedbError(NO_FOLDS)
    fold = chosen.row(0, named=True)

    figure = Figure(figsize=(2 * PANEL_WIDTH, 4.3))
    panels = figure.subplots(1, 2, sharey=True)
    colours = colormaps["viridis_r"].with_extremes(bad=FAINT)
    extent = (0.5, len(rows) + 0.5, len(rows) + 0.5, 0.5)
    titles = ("Distogram: most probable distance", "True distance (grey: unobserved)")
    for axes, column, title in zip(panels, rows, titles, strict=True):
        image = axes.imshow(_square(column), colours, extent=extent, interpolation="nearest")
        image.set_clim(*DISTANCE_RANGE)
        axes.set(title=title, xlabel="Residue")
    panels[0].set_ylabel("Residue")
    figure.colorbar(image, ax=panels, label="CB–CB distance (Å)", extend="max", shrink=0.9)
    dlddt = "" if fold["dlddt"] is None else f", DLDDT {fold['dlddt']:.2f}"
    name = label(f"{fold['entry_id']} {fold['chain_id']}, {fold['arm']}", 60)
    figure.suptitle(f"{name}: TM-score {fold['tm_score']:.2f}{dlddt}")
    return figure


@styled()
def restarts_figure(store: Store, dataset: str | None = None) -> Figure:
    """Mean TM-score of the best model so far against restarts, for each of the latest runs."""
    progress = store.sql(
        "select run_id, arm, seed, restarts, mean_tm_score from fold_progress "
        "where $dataset is null or dataset = $dataset "
        "qualify dense_rank() over (order by run_id desc) <= $most order by run_id, restarts",
        {"dataset": dataset, "most": MOST_RUNS},
    )
    if progress.is_empty():
        raise DihedbError(NO_FOLDS)
    figure = Figure(figsize=(2 * PANEL_WIDTH, 4))
    axes = figure.subplots()
    for (_, arm, seed), run in progress.group_by("run_id", "arm", "seed", maintain_order=True):
        name = label(arm if progress["seed"].n_unique() == 1 else f"{arm}, seed {seed}", 56)
        axes.plot(run["restarts"], run["mean_tm_score"], label=name, marker="o", markevery=[-1])
    axes.set(xscale="log", xlabel="Restarts", ylabel="Mean TM-score of the lowest potential so far")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.grid()
    figure.legend(loc="outside right upper")
    return figure


def _square(to_earlier: pl.Series) -> NDArray[np.float32]:
    lower = np.zeros((len(to_earlier), len(to_earlier)), np.float32)
    flat = np.concatenate([row.to_numpy() for row in to_earlier])
    lower[np.tril_indices(len(lower), -1)] = flat
    return lower + lower.T
