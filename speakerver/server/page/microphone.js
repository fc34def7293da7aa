// The microphone, which one card has at a time.

const LONGEST_TAKE_MS = 120_000;
const PROBLEMS = {
  NotAllowedError:
    "The microphone is blocked. Allow it in the site settings beside the address bar and try again, or choose a file.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
  NotReadableError: "The microphone is in use by another program. Close that, or choose a file.",
};

async function open() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow the microphone only on localhost or over HTTPS. Choose a file instead.");
  }
  // The browser's own clean-up reshapes the voice.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(PROBLEMS[error.name] ?? `The microphone cannot be used: ${error.message}`);
  });
}

// `use` gets the stream and its audio node. The microphone closes when it is done.
export async function withMicrophone(meter, use) {
  const stream = await open();
  const context = new AudioContext();
  const source = context.createMediaStreamSource(stream);
  const analyser = source.connect(context.createAnalyser());
  const samples = new Float32Array(analyser.fftSize);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    meter.value = 20 * Math.log10(Math.max(1e-6, ...samples.map(Math.abs)));
  }, 60);
  try {
    return await use(stream, source);
  } finally {
    clearInterval(timer);
    meter.value = meter.min;
    for (const track of stream.getTracks()) track.stop();
    context.close();
  }
}

// Gives a file in the browser's own format, once `stopped` settles.
export async function record(stream, stopped) {
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  await Promise.race([stopped, recorded, new Promise((resolve) => setTimeout(resolve, LONGEST_TAKE_MS))]);
  if (recorder.state !== "inactive") recorder.stop();
  return new File([await recorded], "your recording");
}

// Calls `send` with each chunk of 32-bit samples.
export async function tap(source, send) {
  await source.context.audioWorklet.addModule("page/samples-worklet.js");
  const node = new AudioWorkletNode(source.context, "samples", { numberOfOutputs: 0 });
  node.port.onmessage = ({ data }) => send(data);
  source.connect(node);
}
