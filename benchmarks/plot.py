"""The plot of the results."""

from matplotlib.figure import Figure


def draw_plot(ratios, path):
    """`ratios` maps a label to our speed as a multiple of Panda3D's, and the target for it."""
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for row, (ratio, target) in enumerate(ratios.values()):
        axes.barh(row, ratio - 1, left=1, color="#3f7ad0" if ratio >= 1 else "#d0703f")
        axes.text(max(ratio, 1, target or 0) * 1.1, row, f"{ratio:.3g}×", va="center")
        if target:
            axes.plot([target] * 2, [row - 0.4, row + 0.4], color="black")
    axes.set(xscale="log", xlim=(0.125, 500), yticks=range(len(ratios)), yticklabels=list(ratios))
    axes.set_xlabel("Ecliptic's speed as a multiple of Panda3D's; a black line is the target")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.axvline(1, color="grey")
    axes.invert_yaxis()
    figure.savefig(path, dpi=110)
