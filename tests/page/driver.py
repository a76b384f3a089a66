"""The page, as a user works it."""

import io
import time

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from engine.media import read


class Driver:
    def __init__(self, page):
        self.page = page
        self.instruction = page.get_by_role("textbox", name="Instruction")
        self.notice = page.locator(".notice:not(:empty)")
        self.picture = page.locator(".picture")

    def part(self, name):
        return self.page.locator(f"[data-part={name}]")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def open(self, path):
        self.part("file").set_input_files(path)
        self.wait_for_picture(path.name)

    def wait_for_picture(self, name):
        expect(self.part("announcer")).to_have_text(f"Opened {name}.")

    def ask(self, instruction):
        self.instruction.fill(instruction)
        self.instruction.press("Enter")

    def edit(self, instruction):
        self.ask(instruction)
        expect(self.part("understood")).to_have_text(f"Do: {instruction}")

    def spot(self, across, down):
        box = self.picture.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*self.spot(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(*end), steps=2)
        self.page.mouse.up()

    def colour_at(self, across, down):
        """As it is on the screen."""
        x, y = self.spot(across, down)
        shot = self.page.screenshot(clip={"x": x, "y": y, "width": 2, "height": 2})
        return np.array(Image.open(io.BytesIO(shot)).convert("RGB"), int)[0, 0]

    def shows(self, colour, across, down):
        return eventually(lambda: np.abs(self.colour_at(across, down) - colour).max() <= 4)

    def download(self, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name="Download").click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return read(path)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
