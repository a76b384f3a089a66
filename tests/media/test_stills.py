import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from engine.media import Media, read, write
from tests.media.samples import animation, cut_out, difference, noise, numbered, numbers, picture, quadrants


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "BMP", "TIFF"])
def test_a_still_is_known_by_its_content(tmp_path, form):
    path = picture(tmp_path / "misnamed.mp4", quadrants(), format=form)
    media = read(str(path))
    assert (media.is_still, media.size, media.has_alpha, media.origin) == (True, (64, 48), False, path)
    assert difference(media.first(), quadrants()) < 6


@pytest.mark.parametrize("form", ["MPO", "TIFF", "HEIF"])
def test_further_pages_do_not_make_a_clip(tmp_path, form):
    assert numbers(read(animation(tmp_path / "pages", numbered(9)[6:], format=form)).frames()) == [6]


@pytest.mark.parametrize("code", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".avif", ".heic"])
def test_exif_orientation_is_applied_once(tmp_path, suffix, code):
    stored = Image.fromarray(quadrants())
    stored.getexif()[ExifTags.Base.Orientation] = code
    path = picture(tmp_path / f"photo{suffix}", quadrants(), exif=stored.getexif().tobytes())
    assert difference(read(path).first(), np.array(ImageOps.exif_transpose(stored))) < 6


def test_broken_exif_does_not_hide_the_picture(tmp_path):
    path = picture(tmp_path / "photo.png", quadrants(), exif=b"not tags at all")
    assert np.array_equal(read(path).first(), quadrants())


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif", ".heic", ".gif", ".tiff"])
def test_alpha_is_read(tmp_path, suffix):
    media = read(picture(tmp_path / f"cut{suffix}", cut_out()))
    assert media.has_alpha
    assert difference(media.first()[..., 3], cut_out()[..., 3]) < 2


def test_an_alpha_channel_that_hides_nothing_is_dropped(tmp_path):
    media = read(picture(tmp_path / "screenshot.png", cut_out()[:, 32:]))
    assert (media.has_alpha, media.first().shape) == (False, (48, 32, 3))


@pytest.mark.parametrize(
    ("mode", "stored", "shown"),
    [
        ("I;16", 100 * 257, (100, 100, 100)),
        ("F", 0.2, (51, 51, 51)),
        ("L", 100, (100, 100, 100)),
        ("1", 1, (255, 255, 255)),
        ("LA", (100, 50), (100, 100, 100, 50)),
        ("CMYK", (255, 0, 0, 0), (0, 255, 255)),
    ],
)
def test_other_modes_become_8_bit_rgb(tmp_path, mode, stored, shown):
    Image.new(mode, (4, 4), stored).save(tmp_path / "scan.tiff")
    frame = read(tmp_path / "scan.tiff").first()
    assert (frame.dtype, tuple(frame[0, 0])) == (np.uint8, shown)


@pytest.mark.parametrize("name", ["out.png", "OUT.WEBP"])
@pytest.mark.parametrize("frame", [noise()[0][:31, :17], cut_out()], ids=["odd size", "alpha"])
def test_lossless_formats_keep_every_pixel_in_place(tmp_path, name, frame):
    assert np.array_equal(read(write(Media.of([frame]), tmp_path / name)).first(), frame)


def test_jpeg_puts_alpha_on_white(tmp_path):
    frame = read(write(Media.of([cut_out()]), tmp_path / "out.jpeg")).first()
    assert frame[:, :32].min() > 250
    assert difference(frame[:, 32:], quadrants()[:, 32:]) < 2


def test_a_mask_is_written_as_grey(tmp_path):
    mask = noise()[0][..., 0]
    with Image.open(write(Media.of([mask]), tmp_path / "mask.png")) as written:
        assert np.array_equal(written, mask)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp"])
def test_location_and_other_tags_are_dropped(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Somebody"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    source = picture(tmp_path / "photo.jpg", quadrants(), exif=exif, comment="Somebody")
    result = write(read(source), tmp_path / f"out{suffix}")
    with Image.open(result) as written:
        assert not written.getexif()
    assert b"Somebody" not in result.read_bytes()
