"""Carrying sound from one file into another, in step with the frames."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import cast

from av import AudioFrame, AudioResampler, AudioStream, Packet
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from engine.media.containers import open_container
from engine.media.faults import reading

# What browsers play from each container, and the encoder for everything else.
PLAYABLE = {"mp4": ("aac", "mp3"), "webm": ("opus", "vorbis")}
ENCODERS = {"mp4": "aac", "webm": "libopus"}
SAMPLE_RATE = 48_000
BITS_A_SECOND_A_CHANNEL = 96_000
PRE_ROLL = Fraction(1, 10)  # decoders need the packets just before the first sample that is heard


def audible_stream(container: InputContainer) -> AudioStream | None:
    """The track that a player would choose. Phones add spatial tracks that FFmpeg cannot decode."""
    streams = [stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate]
    return max(streams, key=lambda stream: Disposition.default in stream.disposition, default=None)


class Soundtrack:
    """The sound of `source` from `start` on, as a new stream of `output`. Close it after use."""

    def __init__(self, source: Path, start: Fraction, output: OutputContainer) -> None:
        self._output = output
        self._packets = _carry(source, start, output)
        self._next = next(self._packets, None)  # adds the stream, which must precede any muxing

    def mux_until(self, seconds: Fraction | float) -> None:
        while self._next is not None and (self._next.pts or 0) * self._next.time_base <= seconds:
            self._output.mux(self._next)
            self._next = next(self._packets, None)

    def close(self) -> None:
        self._packets.close()


def _carry(source: Path, start: Fraction, output: OutputContainer) -> Generator[Packet, None, None]:
    with reading(source), open_container(source) as container:
        stream = audible_stream(container)
        if stream is None:
            return
        # AVI counts sound in bytes or blocks, and its packets need not be whole frames.
        if stream.codec.canonical_name in PLAYABLE[output.format.name] and container.format.name != "avi":
            yield from _copied(container.demux(stream), start, output.add_stream_from_template(stream))
        else:
            layout = "mono" if stream.channels == 1 else "stereo"
            target = cast(AudioStream, output.add_stream(ENCODERS[output.format.name], SAMPLE_RATE, layout=layout))
            target.bit_rate = BITS_A_SECOND_A_CHANNEL * target.channels
            yield from _encoded(container.decode(stream), start, target)


def _copied(packets: Iterator[Packet], start: Fraction, target: AudioStream) -> Iterator[Packet]:
    latest = None
    for packet in packets:
        if packet.pts is None:
            continue
        tick = packet.pts - round(start / packet.time_base)
        trimmed = packet.is_discard and tick > 0
        if trimmed or tick * packet.time_base < -PRE_ROLL:
            continue
        latest = tick if latest is None else max(tick, latest + 1)  # recorders repeat stamps, which muxers refuse
        packet.pts = packet.dts = latest
        packet.stream = target
        yield packet


def _encoded(frames: Iterator[AudioFrame], start: Fraction, target: AudioStream) -> Iterator[Packet]:
    # Silence fills a late start and any gap, and whatever precedes time 0 is trimmed.
    in_step = {"async": "1", "first_pts": "0", "min_hard_comp": "0.02"}
    # Without a frame size, PyAV skips the resampler and these options when the formats already match.
    resampler = AudioResampler(target.format, target.layout, SAMPLE_RATE, frame_size=1024, options=in_step)
    for frame in frames:
        if frame.pts is not None and frame.time_base is not None:
            frame.pts -= round(start / frame.time_base)
        for resampled in resampler.resample(frame):
            yield from target.encode(resampled)
    for resampled in resampler.resample(None):
        yield from target.encode(resampled)
    yield from target.encode(None)
