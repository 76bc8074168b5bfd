"""Paints the samples' textures and lays out the big city. Run it from the repository's root."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

ASSETS = Path("assets")
TILE = 128
MARGIN = 16
WALLS = ["#56688c", "#9a5f50", "#b8a48c", "#5c8a84", "#7d6c9c"]
GLASS = ["#bfe4ff", "#ffd088", "#ffe0a8", "#fff0c0", "#ffc8a0"]
random = np.random.default_rng(7)


def shade(color, factor):
    return tuple(min(255, int(c * factor)) for c in Image.new("RGB", (1, 1), color).getpixel((0, 0)))


def tile(color):
    image = Image.new("RGBA", (TILE, TILE), color)
    return image, ImageDraw.Draw(image)


def street():
    image, draw = tile("#45465a")
    draw.rectangle((0, 0, TILE - 1, TILE - 1), outline="#585a72", width=3)
    draw.rectangle((61, 44, 66, 83), "#8c8a90")
    draw.ellipse((12, 12, 18, 18), (*shade("#ffc070", 1), 0))
    return image


def wall(kind):
    """Four floors of four panes. Glass has an alpha of 0, which assets/flight/windows.glsl lights."""
    image, draw = tile(WALLS[kind])
    side, top, bottom = [(3, 6, 5), (9, 9, 7), (8, 7, 7), (4, 11, 8), (10, 5, 4)][kind]
    for y in range(0, TILE, 32):
        draw.rectangle((0, y, TILE, y + 1), shade(WALLS[kind], 0.75))
        for x in range(0, TILE, 32):
            draw.rectangle(
                (x + side - 1, y + top - 1, x + 32 - side, y + 33 - bottom), shade(WALLS[kind], 0.55)
            )
            draw.rectangle((x + side, y + top, x + 31 - side, y + 31 - bottom), (*shade(GLASS[kind], 1), 0))
    return image


def roof(kind):
    image, draw = tile(shade(WALLS[kind], 0.55))
    draw.rectangle((0, 0, TILE - 1, TILE - 1), outline=shade(WALLS[kind], 0.95), width=6)
    for x, y in random.integers(16, 84, (3, 2)).tolist():
        draw.rectangle((x, y, x + 24, y + 16), "#8a8c98", "#34343c", 2)
    draw.ellipse((106, 106, 114, 114), (255, 60, 60, 0))
    return image


def city_atlas():
    tiles = [street()] + [make(kind) for kind in range(5) for make in (wall, roof)]
    padded = [np.pad(np.array(t), ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)), "wrap") for t in tiles]
    return Image.fromarray(np.hstack(padded))


def icon(paint):
    image = Image.new("RGBA", (256, 256), (255, 255, 255, 0))
    paint(ImageDraw.Draw(image))
    return Image.merge("RGBA", [band.resize((64, 64), Image.Resampling.BOX) for band in image.split()])


def sight(draw):
    for start in (20, 110, 200, 290):
        draw.arc((16, 16, 240, 240), start, start + 50, "white", 16)
    draw.ellipse((114, 114, 142, 142), "white")


def noise(width, height, roughness):
    """Clouds that wrap around, from random waves that weaken as they get shorter."""
    fy, fx = np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width), indexing="ij")
    waves = np.fft.rfft2(random.normal(size=(height, width))) / (np.hypot(fx, fy) + 0.004) ** roughness
    field = np.fft.irfft2(waves)
    return (field - field.mean()) / field.std()


def graded(values, *colors):
    stops = np.linspace(-2, 2, len(colors))
    channels = np.array([shade(c, 1) for c in colors]).T
    return np.dstack([np.interp(values, stops, channel) for channel in channels]).astype(np.uint8)


def rings():
    radius = np.hypot(*np.mgrid[-1:1:512j, -1:1:512j])
    bands = np.interp(radius, np.linspace(0.56, 0.99, 40), [0, *random.uniform(0.15, 0.85, 38), 0])
    return np.dstack([graded(bands * 4 - 2, "#6a5848", "#d8c0a0"), (bands * 255).astype(np.uint8)])


def big_city(side=54):
    """Blocks between avenues, with a few squares, inside a wall."""
    x, z = np.indices((side, side))
    blocks = ((x + 4) % 7 < 4) & (z % 7 > 2) & (random.random((side, side)) < 0.6)
    blocks &= random.random((side // 7 + 2,) * 2)[(x + 4) // 7, z // 7] > 0.2
    blocks[6:10] = False
    blocks[[0, -1]] = True
    blocks[:, [0, -1]] = True
    return "".join("".join(".#"[cell] for cell in row) + "\n" for row in blocks.tolist())


def main():
    grid = np.full((128, 128), 255, np.uint8)
    grid[:64, :64] = 247
    grid[64:, 64:] = 247
    grid[[0, -1]] = 218
    grid[:, [0, -1]] = 218
    latitude = np.linspace(0, 1, 256)[:, None]
    storms = np.sin(latitude * 34 + noise(512, 256, 1.9) * 0.55) + np.sin(latitude * 11)
    jet = [(128, 8), (152, 110), (244, 190), (150, 180), (170, 246), (128, 226)]
    pictures = {
        "grid": Image.fromarray(grid),
        "planet": Image.fromarray(graded(storms, "#8c4830", "#d09058", "#f0dcb8", "#b87850")),
        "moon": Image.fromarray(graded(noise(256, 128, 1.3), "#50545e", "#9498a0", "#d8dade")),
        "rings": Image.fromarray(rings()),
        "flight/city": city_atlas(),
        "flight/sight": icon(sight),
        "flight/arrow": icon(lambda d: d.polygon([(244, 128), (30, 28), (86, 128), (30, 228)], "white")),
        "flight/life": icon(lambda d: d.polygon(jet + [(256 - x, y) for x, y in jet[::-1]], "white")),
    }
    for name, picture in pictures.items():
        picture.save(ASSETS / f"{name}.png", optimize=True)
    (ASSETS / "flight/big.txt").write_text(big_city())


def studio(path):
    """A room with three soft boxes and a chequered floor, as a Radiance picture with plain rows."""
    down, around = np.meshgrid(
        np.arange(0.5, 128) * np.pi / 128, np.arange(-127.5, 128) * np.pi / 128, indexing="ij"
    )
    up = np.cos(down)[..., None]
    x, z = (np.tan(down) * each(around) for each in (np.sin, np.cos))
    tiles = np.tanh(6 * np.sin(2.5 * x) * np.sin(2.5 * z))[..., None] * (-up - 0.35).clip(0)
    light = np.array((0.13, 0.15, 0.19)) * (1 + 0.8 * up) + (up < 0) * -up * (0.2, 0.16, 0.11) + 0.13 * tiles
    for yaw, high, wide, tall, color in (
        (-2.3, 0.95, 0.4, 0.25, (14, 13, 11)),
        (2.0, 1.3, 0.12, 0.4, (4, 6, 9)),
        (0.6, 0.5, 0.7, 0.12, (5, 4, 3)),
    ):
        inside = np.minimum(wide - np.abs(around - yaw), tall - np.abs(down - high))
        light += (inside * 30).clip(0, 1)[..., None] * color
    exponent = np.frexp(light.max(axis=2, keepdims=True))[1]
    texels = np.dstack([np.ldexp(light, 8 - exponent), exponent + 128]).astype(np.uint8)
    with open(path, "wb") as file:
        file.write(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 128 +X 256\n" + texels.tobytes())


def siege(folder):
    """Three courses of stone for each metre, turf, and the game's icon."""
    dice = np.random.default_rng(3)
    image = Image.new("RGB", (192, 192), "#55524e")
    draw = ImageDraw.Draw(image)
    for row, offset in enumerate((0, 48, 20)):
        for left in (offset, offset + 96):
            color = shade("#b8b0a4", dice.uniform(0.72, 1.05))
            for x in (left, left - 192):
                draw.rounded_rectangle((x + 2, row * 64 + 2, x + 93, row * 64 + 61), 6, color)
    grain = dice.uniform(0.92, 1.05, (48, 48, 1)).repeat(4, 0).repeat(4, 1)
    Image.fromarray((np.array(image) * grain).clip(0, 255).astype("u1")).save(folder / "stone.png")
    waves = np.hypot(*np.meshgrid(*[np.fft.fftfreq(256)] * 2)) + 0.01
    patches = np.fft.ifft2(np.fft.fft2(dice.normal(size=(256, 256))) / waves).real[..., None]
    turf = (84, 102, 64) + patches / patches.std() * (11, 9, 6)
    Image.fromarray(turf.clip(0, 255).astype("u1")).save(folder / "turf.png")
    icon = Image.new("RGBA", (512, 512))
    draw = ImageDraw.Draw(icon)
    draw.rounded_rectangle((0, 0, 511, 511), 96, "#1a2140")
    for color, size in (("#ff6a20", 1), ("#ffd060", 0.55)):
        draw.ellipse((256 - 78 * size, 260 - 150 * size, 256 + 78 * size, 260), color)
        draw.polygon(
            [
                (256 - 70 * size, 260 - 110 * size),
                (276, 260 - 230 * size),
                (256 + 74 * size, 260 - 100 * size),
            ],
            color,
        )
    for box in ((136, 280, 376, 470), (116, 230, 180, 310), (224, 240, 288, 310), (332, 230, 396, 310)):
        draw.rectangle(box, "#b8b0a4")
    draw.rounded_rectangle((216, 360, 296, 520), 40, "#1a2140", corners=(True, True, False, False))
    icon.resize((256, 256), Image.Resampling.LANCZOS).save(folder / "icon.png")


if __name__ == "__main__":
    studio("assets/studio.hdr")
    main()
    siege(ASSETS / "siege")
