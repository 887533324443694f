"""A script for any bpy: it surveys the nodes, and saves a chart with Cycles' picture of it."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

SEEDS = range(25)


def main():
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from ohao_blender import convert
    from rt_backend.snapshot import save
    from tests import graph_charts
    from tools import node_survey, node_table

    Path("gaps.json").write_text(json.dumps(node_table.unexcused(node_survey.survey())))
    graph_charts.lay_out(SEEDS)
    save(convert(bpy.context.evaluated_depsgraph_get()), "chart.ohao")
    np.save("cycles.npy", graph_charts.render_with_cycles(Path("cycles.exr").resolve()))


if __name__ == "__main__":
    main()
