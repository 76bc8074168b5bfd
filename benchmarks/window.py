"""A plugin that times a real window for 20 seconds:

xvfb-run -s "-screen 0 1280x720x24" ecliptic play flight \\
    --input assets/flight/win.toml --plugin benchmarks/window.py
"""

import numpy as np


def plugin(app):
    frames = []

    @app.system(phase="frame")
    def watch(world, dt):
        frames.append((dt, app.stats.resolution))
        if world.tick >= 1200:
            seconds, resolution = np.array(frames[1:]).T
            mean = 1 / seconds.mean()
            slow = 1 / np.percentile(seconds, 90)
            print(f"{mean:.0f} frames a second; slowest tenth under {slow:.0f}")
            print(f"median resolution {np.median(resolution):.0%}")
            app.quit()
