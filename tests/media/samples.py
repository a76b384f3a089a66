"""Files as cameras and other programs make them, written without the code under test."""

import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageCms

RED, GREEN, BLUE, YELLOW = (200, 30, 30), (30, 200, 30), (30, 30, 200), (220, 220, 40)
BEEP_AT = 0.5  # seconds


def quadrants(width=64, height=48):
    """A picture that looks different in each of its eight orientations."""
    frame = np.empty((height, width, 3), np.uint8)
    top, left = height // 2, width // 2
    frame[:top, :left], frame[:top, left:], frame[top:, :left], frame[top:, left:] = RED, GREEN, BLUE, YELLOW
    return frame


def cut_out():
    """`quadrants` with a transparent left half, which is black underneath."""
    frame = np.dstack([quadrants(), np.full((48, 64), 255, np.uint8)])
    frame[:, :32] = 0
    return frame


def noise(count=1):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), dtype=np.uint8))


def numbered(count):
    """Frames that show their own index as eight black or white bars."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1)
    return [np.tile(np.repeat(row * np.uint8(255), 8)[None, :, None], (48, 1, 3)) for row in bits]


def numbers(frames):
    return [int(np.packbits(frame[frame.shape[0] // 2, 4::8, 1] > 127)[0]) for frame in frames]


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def picture(path, frame, **options):
    Image.fromarray(frame).save(path, **options)
    return path


def animation(path, frames, **options):
    first, *rest = (Image.fromarray(frame) for frame in frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def display_p3_profile():
    """sRGB's profile with the primaries of Display P3."""
    profile = bytearray(srgb_profile())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


def clip(
    path,
    frames,
    codec="libx264",
    *,
    ticks=None,
    clock=Fraction(1, 10),
    pix_fmt="yuv420p",
    matrix="ITU601",
    options=None,
    muxer_options=None,
    prepare=lambda stream: None,
    sound=None,
    sound_from=0,
):
    with av.open(str(path), "w", container_options=muxer_options) as output:
        output.metadata["location"] = "+48.8584+002.2945/"
        stream = output.add_stream(codec, 10, options, time_base=clock)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pix_fmt
        stream.codec_context.time_base = clock
        prepare(stream)
        if sound:
            output.mux(beep(output, sound, sound_from))
        for tick, pixels in zip(ticks or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb48le" if pixels.dtype == np.uint16 else "rgb24")
            frame = frame.reformat(format=pix_fmt, dst_colorspace=matrix, dst_color_range="MPEG")
            frame.pts, frame.time_base = tick, clock
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def beep(output, codec, start=0):
    """Packets of a second of sound from `start`, silent until `BEEP_AT` after that."""
    rate = 48_000 if codec == "libopus" else 44_100
    stream = output.add_stream(codec, rate, layout="mono")
    seconds = np.arange(rate) / rate
    wave = np.where(seconds >= BEEP_AT, 0.5 * np.sin(2 * np.pi * 880 * seconds), 0).astype(np.float32)
    packets = []
    for offset in range(0, rate, 1000):
        frame = av.AudioFrame.from_ndarray(wave[None, offset : offset + 1000], "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate) + offset
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def beep_time(path):
    """Seconds from the first frame to the beep."""
    with av.open(str(path)) as container:
        start = next(container.decode(video=0)).time
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0]
            loud = np.flatnonzero(np.abs(samples) > (0.2 if samples.dtype.kind == "f" else 6500))
            if loud.size:
                return frame.time + loud[0] / frame.sample_rate - start
    raise AssertionError(f"{path.name} is silent")
