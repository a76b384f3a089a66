"""Encoding clips that play in a browser, with each frame at its own time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import cast

import av
import cv2
from av import Packet, VideoFrame, VideoStream
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, Interpolation, VideoReformatter

from engine.media.clip import Frame, Media
from engine.media.colour import flatten, to_srgb
from engine.media.presentation import EXACT
from engine.media.sound import Soundtrack

RGB_MATRIX, BT709_MATRIX = 0, 1  # AVCOL_SPC_RGB, AVCOL_SPC_BT709
FINEST_CLOCK = 90_000  # ticks a second
KEYFRAME_INTERVAL = 60  # short enough that players and `frames_at` reach any frame quickly


@dataclass(frozen=True)
class ClipFormat:
    muxer: str
    muxer_options: dict[str, str]
    encoder: str
    encoder_options: dict[str, str]
    keeps_alpha: bool
    needs_even_size: bool
    longest_side: int = 16_384
    pixel_format: str = "yuv420p"


# Without B-frames, packets come in the order shown, so the MP4 holds each frame's own length.
MP4 = ClipFormat(
    muxer="mp4",
    muxer_options={"movflags": "+faststart", "movie_timescale": str(FINEST_CLOCK)},
    encoder="libx264",
    encoder_options={"preset": "veryfast", "crf": "17", "bf": "0"},
    keeps_alpha=False,
    needs_even_size=True,
)
WEBM = ClipFormat(
    muxer="webm",
    muxer_options={},
    encoder="libvpx-vp9",
    encoder_options={"deadline": "realtime", "cpu-used": "7", "row-mt": "1", "crf": "18", "b": "0"},
    keeps_alpha=True,
    needs_even_size=False,
)
# Browsers do not play this one. With one thread, the same frames give the same bytes on any number of cores.
LOSSLESS_MP4 = replace(
    MP4,
    encoder="libx264rgb",
    encoder_options={"preset": "ultrafast", "qp": "0", "threads": "1"},
    needs_even_size=False,
    pixel_format="rgb24",
)


def encode_clip(media: Media, frames: Iterable[Frame], path: Path, form: ClipFormat) -> None:
    """Write `frames`, which are `media`'s, with its timing and sound."""
    url = f"file:{path}"  # or FFmpeg would take a folder's name before a colon for a protocol
    with av.open(url, "w", form.muxer, container_options=form.muxer_options) as output, ExitStack() as cleanup:
        clock, lengths = _schedule(media)
        stream = _add_video_stream(output, media, form, clock)
        sound = None
        if media.sound is not None:
            sound = cleanup.enter_context(closing(Soundtrack(media.sound, media.sound_start + media.times[0], output)))
        for packet in _packets(stream, zip(lengths, frames, strict=True), media.profile):
            tick = cast(int, packet.pts)
            packet.duration = lengths[tick]
            if sound:
                sound.mux_until(tick * clock)
            output.mux(packet)
        if sound:
            sound.mux_until(math.inf)


def _schedule(media: Media) -> tuple[Fraction, dict[int, int]]:
    """The length of a tick, exact where it can be, and each frame's starting tick with its length."""
    moments = [time - media.times[0] for time in media.times] + [media.duration]
    rate = min(math.lcm(*{moment.denominator for moment in moments}), FINEST_CLOCK)
    ticks = [0]
    for moment in moments[1:]:
        ticks.append(max(round(moment * rate), ticks[-1] + 1))
    return Fraction(1, rate), {start: end - start for start, end in pairwise(ticks)}


def _add_video_stream(output: OutputContainer, media: Media, form: ClipFormat, clock: Fraction) -> VideoStream:
    rate = max((len(media) / media.duration).limit_denominator(1001), Fraction(1))  # only a hint to the encoder
    stream = cast(VideoStream, output.add_stream(form.encoder, rate, form.encoder_options, time_base=clock))
    codec = stream.codec_context
    codec.width, codec.height = (side + side % 2 if form.needs_even_size else side for side in media.size)
    codec.pix_fmt = "yuva420p" if media.has_alpha and form.keeps_alpha else form.pixel_format
    codec.time_base = clock
    codec.gop_size = KEYFRAME_INTERVAL
    codec.thread_type = "AUTO"
    is_rgb = codec.pix_fmt == "rgb24"
    codec.colorspace, codec.color_range = (RGB_MATRIX, ColorRange.JPEG) if is_rgb else (BT709_MATRIX, ColorRange.MPEG)
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return stream


def _packets(stream: VideoStream, frames: Iterable[tuple[int, Frame]], profile: bytes | None) -> Iterator[Packet]:
    scaler = VideoReformatter()
    for tick, pixels in frames:
        frame = _fitted(pixels, stream, profile)
        if stream.pix_fmt != "rgb24":
            frame = scaler.reformat(
                frame,
                format=stream.pix_fmt,
                dst_colorspace=Colorspace.ITU709,  # the stream's tag alone converts nothing
                dst_color_range=ColorRange.MPEG,
                interpolation=EXACT | Interpolation.BICUBIC,
            )
        frame.pts, frame.time_base = tick, stream.codec_context.time_base
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _fitted(pixels: Frame, stream: VideoStream, profile: bytes | None) -> VideoFrame:
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else to_srgb(pixels, profile)
    if stream.pix_fmt != "yuva420p":
        pixels = flatten(pixels)
    below, right = stream.height - pixels.shape[0], stream.width - pixels.shape[1]
    if below or right:
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
