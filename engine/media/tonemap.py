"""HDR and wide-gamut signals to sRGB, in three passes: a table to light, a matrix, and a table back."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import NDArray

from engine.media.clip import Frame

REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
PEAK_NITS = 1000
KNEE = 0.3  # light below this share of reference white is left as it is

# Linear light in these primaries to linear sRGB.
GAMUTS: dict[int, NDArray] = {
    ColorPrimaries.BT2020: np.array(
        [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0181, -0.1006, 1.1187]]
    ),
    ColorPrimaries.SMPTE432: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]]),
}


@dataclass(frozen=True)
class Signal:
    """What RGB values mean, in the code points of ITU-T H.273 that video, HEIC and AVIF share."""

    primaries: int = ColorPrimaries.BT709
    transfer: int = ColorTrc.BT709

    @property
    def is_srgb(self) -> bool:
        """Close enough to be shown as it is, like ordinary video."""
        return self.primaries not in GAMUTS and self.transfer not in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)

    def to_srgb(self, pixels: NDArray[np.uint16]) -> Frame:
        light = cv2.LUT(pixels[..., :3], _light_table(self.transfer))
        if self.primaries in GAMUTS:
            light = cv2.transform(light, GAMUTS[self.primaries])
        frame = cv2.LUT(light, _srgb_table())
        return frame if pixels.shape[2] == 3 else np.dstack([frame, (pixels[..., 3] >> 8).astype(np.uint8)])


@cache
def _light_table(transfer: int) -> NDArray[np.uint16]:
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        light = _roll_off(_pq_nits(signal))
    elif transfer == ColorTrc.ARIB_STD_B67:
        light = _roll_off(_hlg_nits(signal))
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.rint(light * 65535).astype(np.uint16)


@cache
def _srgb_table() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, 2**16)
    signal = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(signal * 255).astype(np.uint8)


def _pq_nits(signal: NDArray) -> NDArray:
    """The PQ curve of ITU-R BT.2100."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: NDArray) -> NDArray:
    """The HLG curve of ITU-R BT.2100, with the display's gamma on each channel so that it fits in a table."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return PEAK_NITS * scene**1.2


def _roll_off(nits: NDArray) -> NDArray:
    """Light from 0 to 1. Above the knee, Reinhard's curve brings the peak down to white."""
    light = np.minimum(nits, PEAK_NITS) / REFERENCE_WHITE_NITS
    over = np.maximum(light - KNEE, 0) / (1 - KNEE)
    peak = (PEAK_NITS / REFERENCE_WHITE_NITS - KNEE) / (1 - KNEE)
    return np.minimum(light, KNEE) + (1 - KNEE) * over * (1 + over / peak**2) / (1 + over)
