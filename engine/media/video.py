"""Reading what FFmpeg decodes: MP4, MOV, WebM, MKV and AVI, one frame at a time."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import cast

from av import CodecContext, Packet, VideoCodecContext, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from engine.media import faults, timeline
from engine.media.clip import Frame, Media, Size
from engine.media.containers import ONLY_SOUND, open_container
from engine.media.faults import DAMAGED, Unreadable, reading
from engine.media.presentation import Presentation
from engine.media.sound import audible_stream
from engine.media.timeline import Timeline

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop a WebM's alpha


def read_video(path: Path) -> Media:
    with _open_track(path) as track:
        first = next(track.frames(threaded=False), None)
        if first is None:
            raise Unreadable(DAMAGED)
        presentation = Presentation.of(first, track.stream.sample_aspect_ratio)
        faults.check_frame_size(*presentation.size)
        tick = cast(Fraction, track.stream.time_base)
        has_sound = audible_stream(track.container) is not None
    shown = _timeline(path)
    start = shown.ticks[0]
    duration = (shown.end - start) * tick
    faults.check_duration(duration)
    return Media(
        size=presentation.size,
        times=tuple((at - start) * tick for at in shown.ticks),
        duration=duration,
        decode=VideoDecoder(path, shown, presentation),
        has_alpha=presentation.has_alpha,
        sound=path if has_sound else None,
        sound_start=start * tick,
    )


@dataclass(frozen=True, eq=False)
class VideoDecoder:
    """Opens the file afresh for each pass, so passes can overlap and nothing stays open between them."""

    path: Path
    timeline: Timeline
    presentation: Presentation

    def __call__(self, size: Size) -> Iterator[Frame]:
        return self.pick(range(len(self.timeline.ticks)), size)

    def pick(self, indices: Sequence[int], size: Size) -> Iterator[Frame]:
        ticks, spans = self.timeline.ticks, self.timeline.spans
        scaler = VideoReformatter()
        with reading(self.path), _open_track(self.path) as track:
            stamped: Iterator[tuple[int, VideoFrame]]
            if spans is None:
                stamped = zip(ticks, track.frames(), strict=False)
            else:
                needed = None if len(indices) == len(ticks) else set().union(*(spans[index] for index in indices))
                stamped = ((frame.pts, frame) for frame in track.frames(needed) if frame.pts is not None)
            for frame in _on_screen(stamped, (ticks[index] for index in indices)):
                yield self.presentation.show(frame, size, scaler)


@dataclass(frozen=True)
class _Track:
    container: InputContainer
    stream: VideoStream

    def packets(self) -> Iterator[Packet]:
        return (packet for packet in self.container.demux(self.stream) if packet.size)

    def frames(self, needed: Container[int] | None = None, threaded: bool = True) -> Iterator[VideoFrame]:
        """Decode every packet, or those whose numbers are `needed`."""
        decoder = self._decoder()
        decoder.thread_type = "AUTO" if threaded else "SLICE"
        running = False
        for number, packet in enumerate(self.packets()):
            if needed is None or number in needed:
                yield from decoder.decode(packet)
                running = True
            elif running:
                yield from decoder.decode(None)
                decoder.flush_buffers()
                running = False
        yield from decoder.decode(None)

    def _decoder(self) -> VideoCodecContext:
        tags = {key.lower(): value for key, value in self.stream.metadata.items()}
        own = self.stream.codec_context
        if tags.get("alpha_mode") != "1" or own.name not in ALPHA_DECODERS:
            return own
        return cast(VideoCodecContext, CodecContext.create(ALPHA_DECODERS[own.name], "r"))


@contextmanager
def _open_track(path: Path) -> Iterator[_Track]:
    with open_container(path) as container:
        streams = [stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition]
        if not streams:
            raise Unreadable(ONLY_SOUND if container.streams.audio else DAMAGED)
        stream = max(streams, key=lambda stream: Disposition.default in stream.disposition)
        if stream.codec_context is None:
            raise Unreadable("its video codec is not supported")
        faults.check_frame_size(stream.width, stream.height)
        yield _Track(container, stream)


def _timeline(path: Path) -> Timeline:
    with _open_track(path) as track:
        if quick := timeline.from_packets(track.stream, track.packets()):
            return quick
    with _open_track(path) as track:
        return timeline.from_frames(track.stream, track.frames())


def _on_screen(stamped: Iterator[tuple[int, VideoFrame]], ticks: Iterable[int]) -> Iterator[VideoFrame]:
    """The frame that a player shows at each tick: where the decoder drops one, the one before it stays up."""
    held = None
    upcoming = next(stamped, None)
    for tick in ticks:
        while upcoming and (held is None or upcoming[0] <= tick):
            held, upcoming = upcoming[1], next(stamped, None)
        if held is None:
            raise Unreadable(DAMAGED)
        yield held
