import { parts } from "./dom.js";
import { Notice } from "./notice.js";
import { recall } from "./place.js";
import { changeLogin } from "./session.js";

const theme = recall("__theme");
const isDark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
document.body.classList.toggle("dark", isDark);

const { form, submit } = parts(document);
const notice = new Notice();
submit.before(notice.element);
form.onsubmit = async (event) => {
  event.preventDefault();
  notice.clear();
  submit.disabled = true;
  try {
    await changeLogin("login", Object.fromEntries(new FormData(form)));
  } catch (failure) {
    notice.show(failure);
    submit.disabled = false;
    form.elements.password.select();
  }
};
