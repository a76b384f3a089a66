"""Giving an object another colour while keeping its shading and texture."""

import cv2
import numpy as np

from engine.language.colours import RGB
from engine.layers.scene import Tone
from engine.media import Frame, Mask

LUMA = (0.299, 0.587, 0.114)


def repaint(pixels: Frame, tone: Tone, colour: RGB) -> Frame:
    """Map brightness onto a ramp from shadow through `colour` to highlight, with the object's mean near `colour`."""
    brightness = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return cv2.applyColorMap(brightness, _ramp(tone, colour).round().astype(np.uint8)[:, None])


def trim(pixels: Frame, tone: Tone) -> Mask:
    """What is far darker than the object's paint, as a car's tyres are. A black object has next to none."""
    limit = min(tone.mean - 0.75 * tone.spread, 0.6 * tone.mean, 80)
    weights = np.interp(np.arange(256), [0.7 * limit, 1.3 * limit], [255, 0]) if limit > 0 else np.zeros(256)
    return cv2.LUT(cv2.GaussianBlur(pixels.max(2), (0, 0), 0.8), weights.astype(np.uint8))


def _ramp(tone: Tone, colour: RGB) -> np.ndarray:
    paint = np.array(colour, float)
    level = float(paint @ LUMA)
    vivid = min(np.ptp(paint) / 128, 1)
    # Vivid paint keeps a trace of its hue even in the deepest shadow and the brightest highlight.
    darkest, lightest = 0.16 * level * vivid, 255 - 0.2 * (255 - level) * vivid
    room = np.clip(0.8 * tone.spread, 22, 0.35 * (lightest - darkest))
    centre = np.clip(level, darkest + room, lightest - room)
    # The same shading spans more levels on bright paint than on dark.
    contrast = np.clip(np.sqrt((centre + 20) / (tone.mean + 20)), 0.75, 1.5)
    shading = contrast * (np.arange(256) - tone.mean)
    reach = np.where(shading < 0, centre - darkest, lightest - centre)
    shade = (centre + reach * np.tanh(shading / reach))[:, None]
    shadows = paint * shade / max(level, 1)
    highlights = paint + (255 - paint) * (shade - level) / max(255 - level, 1)
    return np.where(shade < level, shadows, highlights).clip(0, 255)


def relit(pixels: Frame, surroundings: Frame) -> Frame:
    """An object from a well-lit photo, moved part of the way to the exposure and colour cast of `surroundings`."""
    skip = max(1, max(surroundings.shape) // 128)
    sample = surroundings[::skip, ::skip, :3].reshape(-1, 3).astype(np.float32) / 255
    # A high power mean is led by the brightest surfaces, which show the light best.
    light = (sample**6).mean(0) ** (1 / 6) + 1e-3
    exposure = np.clip(light.mean() / 0.68, 0.3, 1.05) ** 0.7
    cast = np.clip(light / light.mean(), 0.8, 1.2) ** 0.5
    return cv2.transform(pixels, np.diag(exposure * cast))
