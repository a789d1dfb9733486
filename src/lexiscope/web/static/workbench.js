// Every page works without this. It shows an upload's progress, and hides a chart that failed.
for (const image of document.querySelectorAll("figure img")) {
  image.addEventListener("error", () => image.parentElement.remove());
}

const form = document.getElementById("upload");
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  const [bar, alert, button] = ["progress", ".error", "button"].map((name) => form.querySelector(name));
  const fail = (message) => {
    [alert.textContent, alert.hidden, bar.hidden, button.disabled] = [message, false, true, false];
  };
  const data = new FormData(form);
  if (data.getAll("files").reduce((sum, file) => sum + file.size, 0) > form.dataset.most) {
    return fail("These files are too large to upload; use lexiscope index.");
  }
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.responseType = "document";
  request.upload.onprogress = (sent) => (bar.value = sent.loaded / sent.total);
  request.onerror = () => fail("The upload failed. Is Lexiscope still running?");
  request.onload = () => {
    if (request.status < 400) location.assign(request.responseURL);
    else fail(request.response?.querySelector(".error")?.textContent ?? request.statusText);
  };
  [alert.hidden, bar.hidden, button.disabled] = [true, false, true];
  request.send(data);
});
