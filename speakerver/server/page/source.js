// Where a section gets its audio: the microphone, a chosen file or a dropped one.

const LONGEST_RECORDING_MS = 60_000;
const MICROPHONE_PROBLEMS = {
  NotAllowedError:
    "The microphone is blocked. Allow it in the site settings beside the address bar and press Record again, or choose a file.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
  NotReadableError: "The microphone is in use by another program. Close that, or choose a file.",
};

async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow the microphone only on localhost or over HTTPS. Choose a file instead.");
  }
  // The browser's own clean-up reshapes the voice.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(MICROPHONE_PROBLEMS[error.name] ?? `The microphone cannot be used: ${error.message}`);
  });
}

function showLevel(stream, meter) {
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    meter.value = 20 * Math.log10(Math.max(1e-6, ...samples.map(Math.abs)));
  }, 60);
  return () => {
    clearInterval(timer);
    context.close();
    meter.value = meter.min;
  };
}

// Records until `button` is pressed again.
async function record(button, meter, say) {
  const stream = await openMicrophone();
  const recorder = new MediaRecorder(stream);
  const hideLevel = showLevel(stream, meter);
  const stop = () => recorder.stop();
  const limit = setTimeout(stop, LONGEST_RECORDING_MS);
  button.addEventListener("click", stop);
  button.textContent = "Stop";
  button.classList.add("recording");
  say("Recording. Speak now, then press Stop.");

  const { data } = await new Promise((resolve) => {
    recorder.ondataavailable = resolve;
    recorder.start();
  });

  clearTimeout(limit);
  button.removeEventListener("click", stop);
  button.textContent = "Record";
  button.classList.remove("recording");
  hideLevel();
  stream.getTracks().forEach((track) => track.stop());
  return [new File([data], "your recording")];
}

// `ready` throws if the section cannot take audio yet. `use` gets the files.
export function addSource(section, { ready, use, say, fail }) {
  section.querySelector(".source").append(document.querySelector("#source").content.cloneNode(true));
  const button = section.querySelector(".record");
  const picker = section.querySelector("input[type=file]");
  picker.multiple = section.id === "enroll";
  let busy = false;

  async function take(getFiles) {
    if (busy) return;
    busy = true;
    try {
      ready();
      const files = await getFiles();
      say("Listening…");
      await use(files);
    } catch (error) {
      fail(error);
    } finally {
      busy = false;
      picker.value = "";
    }
  }

  button.addEventListener("click", () => take(() => record(button, section.querySelector("meter"), say)));
  section.querySelector(".choose").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => take(() => [...picker.files]));
  section.addEventListener("dragover", (event) => {
    event.preventDefault();
    section.classList.add("dragging");
  });
  section.addEventListener("dragleave", () => section.classList.remove("dragging"));
  section.addEventListener("drop", (event) => {
    event.preventDefault();
    section.classList.remove("dragging");
    const files = [...event.dataTransfer.files];
    if (files.length) take(() => files);
  });
}
