"""Which frames a video stream shows, and when. Ticks are in the stream's time base."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from av import Packet, VideoFrame, VideoStream

from engine.media import faults
from engine.media.faults import DAMAGED, Unreadable

# Codecs that put one shown frame in each packet. VP8 has hidden frames, and MPEG-4 has packed and empty ones.
ONE_FRAME_A_PACKET = ("h264", "hevc", "vp9", "av1", "prores", "mjpeg")


@dataclass(frozen=True)
class Timeline:
    ticks: list[int]  # rising
    end: int
    spans: list[range] | None = None  # the packets that each frame needs, where packets are stamped with its tick


def from_packets(stream: VideoStream, packets: Iterable[Packet]) -> Timeline | None:
    """The timeline without any decoding, or None where packets do not tell it exactly."""
    if stream.codec.canonical_name not in ONE_FRAME_A_PACKET or stream.container.format.name == "avi":
        return None
    keyframes: list[tuple[int, int]] = []  # tick, packet number
    shown: list[tuple[int, int, int]] = []  # tick, packet number, length
    for number, packet in enumerate(packets):
        faults.check_frame_count(number + 1)
        if packet.pts is None:
            return None
        if packet.is_keyframe:
            keyframes.append((packet.pts, number))
        # An edit list marks what it trims, and nothing before the first keyframe can be decoded.
        if not packet.is_discard and keyframes and packet.pts >= keyframes[0][0]:
            shown.append((packet.pts, number, packet.duration or 0))
    shown.sort()
    ticks = [tick for tick, _, _ in shown]
    if not ticks or len(set(ticks)) < len(ticks) or keyframes != sorted(keyframes):
        return None
    spans = [range(keyframes[bisect_right(keyframes, (tick, n)) - 1][1], n + 1) for tick, n, _ in shown]
    return Timeline(ticks, _end(stream, ticks, last_length=shown[-1][2]), spans)


def from_frames(stream: VideoStream, frames: Iterable[VideoFrame]) -> Timeline:
    """The timeline by decoding everything. The frames take its ticks in the order in which they come."""
    stamps, length = [], 0
    for frame in frames:
        stamps.append(frame.pts)
        length = frame.duration
        faults.check_frame_count(len(stamps))
    if not stamps:
        raise Unreadable(DAMAGED)
    known = sorted(stamp for stamp in stamps if stamp is not None) or [0]  # AVI stamps frames in decoding order
    unstamped = [known[-1] + length * step for step in range(1, len(stamps) - len(known) + 1)]
    ticks = list(accumulate(known + unstamped, lambda before, tick: max(tick, before + 1)))
    return Timeline(ticks, _end(stream, ticks, length))


def _end(stream: VideoStream, ticks: list[int], last_length: int) -> int:
    """Where frames are reordered, an MP4's packets have one another's lengths, so the track's own end comes first."""
    if "mov" in stream.container.format.name and stream.duration:
        track_end = (stream.start_time or 0) + stream.duration
        if track_end > ticks[-1]:
            return track_end
    usual_length = (ticks[-1] - ticks[0]) // max(len(ticks) - 1, 1)
    return ticks[-1] + (last_length or usual_length or 1)
