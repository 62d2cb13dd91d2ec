// Joins a kit by Web Serial, in nnembed's protocol. Every request is safe to repeat.
const REPLY_MILLISECONDS = 6000; // an Arduino restarts when its port is opened, and is silent for up to 2 s
const POLL_MILLISECONDS = 40;
const WEIGHT_LIMIT = 99999999;
// A Mega's bootloader stays for as long as bytes keep coming, unless it is told to start the program.
const LEAVE_BOOTLOADER = [0x1b, 0x01, 0x00, 0x03, 0x0e, 0x11, 0x01, 0x01, 0x06];

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const hex = (number, digits) => (number >>> 0).toString(16).toUpperCase().padStart(digits, "0");
const unpackBits = (digits) => [...digits].flatMap((digit) => [8, 4, 2, 1].map((bit) => Number((parseInt(digit, 16) & bit) > 0)));

// CRC-16/CCITT-FALSE. A reply's runs on from its request's.
function checksum(text, crc = 0xffff) {
  for (const character of text) {
    crc ^= character.charCodeAt(0) << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc;
}

class KitLink {
  constructor(port) {
    Object.assign(this, { port, writer: port.writable.getWriter(), heard: "", sequence: 0, isOpen: true });
    this.listening = this.listen();
  }

  // Noise on the line ends a stream, and the port then has a new one. A port that is pulled out has none.
  async listen() {
    while (this.isOpen && this.port.readable) {
      this.reader = this.port.readable.getReader();
      try {
        for (let chunk; !(chunk = await this.reader.read()).done; ) {
          this.heard = this.heard.slice(-4096) + new TextDecoder("latin1").decode(chunk.value);
          this.wake?.();
        }
        return;
      } catch {
        await pause(POLL_MILLISECONDS);
      } finally {
        this.reader.releaseLock();
      }
    }
  }

  async request(letter, digits = "") {
    const number = hex((this.sequence = (this.sequence + 1) % 256), 2);
    const crc = checksum(number + letter + digits);
    const frame = new TextEncoder().encode(`:${number}${letter}${digits}*${hex(crc, 4)}\n`);
    const started = performance.now();
    this.heard = "";
    for (let wait = 250; performance.now() - started < REPLY_MILLISECONDS; wait = Math.min(2 * wait, 1000)) {
      await this.writer.write(wait > 250 ? Uint8Array.of(...LEAVE_BOOTLOADER, ...frame) : frame);
      for (const until = performance.now() + wait; performance.now() < until; ) {
        if (this.replyTo(crc) !== undefined) break;
        await Promise.race([pause(until - performance.now()), new Promise((resolve) => (this.wake = resolve))]);
      }
      const body = this.replyTo(crc);
      if (body === "!") throw new Error("it runs other firmware. Ask for it to be flashed for this sheet.");
      if (body !== undefined) return body;
    }
    throw new Error("it does not answer. Check its cable, and that it has been flashed.");
  }

  replyTo(crc) {
    const replies = [...this.heard.matchAll(/#([^#*]*)\*([0-9A-F]{4})/g)];
    return replies.find(([, text, sent]) => hex(checksum(text, crc), 4) === sent)?.[1].slice(2);
  }

  async close() {
    this.isOpen = false;
    await this.reader.cancel().catch(() => {});
    await this.listening;
    this.writer.releaseLock();
    await this.port.close().catch(() => {});
  }
}

// Weights and a threshold that give the same sums when a false input counts as `to`, and no longer as `from`.
function inOtherValues(numbers, from, to) {
  if (from === to) return numbers;
  const [gain, weights] = [(1 - from) / (1 - to), numbers.slice(0, -1)];
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return [...weights.map((weight) => gain * weight), asOnPaper(numbers.at(-1) - total * (1 - gain))];
}

// The weights of a kit whose handshake says how many decimal places they have.
class KitWeights {
  constructor(link, { places, low, fires, strict }) {
    Object.assign(this, { link, one: 10 ** places, firingSum: Number(fires), known: [] });
    const converted = (numbers, at) => inOtherValues(numbers, units[at].low, Number(low));
    for (const at of outputs) builtNumbers[at] = converted(builtNumbers[at], at);
    // What the kit has been taught is never overwritten unasked.
    this.typed = outputs.filter((at) => units[at].isTyped).map((at) => [at, converted(units[at].numbers, at)]);
    const response = { low: Number(low), isStrict: strict === "1", activation: "step", shift: 0, trueFrom: 1 };
    for (const at of outputs) Object.assign(units[at], response, { isTyped: false });
    one("#units").classList.remove("as-built");
  }

  async exchange(output) {
    const [at, unit] = [outputs[output], units[outputs[output]]];
    const isSent = unit.isTyped;
    unit.isTyped = false;
    const reply = await this.link.request("W", hex(output, 2) + (isSent ? this.packed([...unit.numbers.slice(0, -1), thresholdOf(unit)]) : ""));
    if (unit.isTyped || (reply === this.known[output] && !isSent)) return;
    this.known[output] = reply;
    const weights = reply.match(/.{8}/g).map((digits) => parseInt(digits, 16) | 0);
    const numbers = [...weights.slice(0, -1), this.firingSum - weights.at(-1)].map((number) => number / this.one);
    setNumbers(at, numbers, isSent ? document.activeElement : null);
    showWeights();
  }

  packed(numbers) {
    const fixed = numbers.map((number) => Math.round(number * this.one));
    const weights = [...fixed.slice(0, -1), this.firingSum - fixed.at(-1)];
    return weights.map((weight) => hex(Math.min(Math.max(weight, -WEIGHT_LIMIT), WEIGHT_LIMIT), 8)).join("");
  }
}

const [connectButton, sendButton, kitStatus] = [one("#connect"), one("#send"), one("#kit [role=status]")];
const hasUnitOfItsOwn = (at, output) =>
  outputs.indexOf(at) === output && units[at].numbers?.length === inputs.length + 1 && readsOnlyInputs(units[at]);
let isConnected = false;

async function follow(link) {
  const identity = Object.fromEntries([...(await link.request("I")).matchAll(/(\w+)=(\S*)/g)].map((pair) => pair.slice(1)));
  const count = (key) => (identity[key] ? identity[key].split(",").length : 0);
  if (count("in") !== inputs.length || count("out") !== outputs.length || identity.features) {
    throw new Error("it has other inputs or outputs than this sheet. Ask for it to be flashed for this one.");
  }
  const weights = identity.places && outputs.every(hasUnitOfItsOwn) ? new KitWeights(link, identity) : null;
  kitStatus.textContent = weights
    ? "Connected. These are the kit's own weights: type others, or teach it at its buttons."
    : "Connected. Press its buttons. Weights that you type stay on this page.";
  sendButton.hidden = !weights?.typed.length;
  sendButton.onclick = () => {
    for (const [at, numbers] of weights.typed) typeNumbers(at, numbers);
    sendButton.hidden = true;
  };
  for (let lastRow; isConnected; await pause(POLL_MILLISECONDS)) {
    for (const output of weights ? outputs.keys() : []) await weights.exchange(output);
    const pads = unpackBits(await link.request("P"));
    const row = parseInt(pads.slice(0, inputs.length).join(""), 2);
    if (row !== lastRow) showRow((lastRow = row));
    one("#kit-outputs").textContent = `Its outputs: ${pads.slice(inputs.length, inputs.length + outputs.length).join(" ")}`;
    if (count("controls")) light("control", unpackBits(await link.request("B")));
  }
}

async function connect() {
  const port = await navigator.serial.requestPort().catch(() => null);
  if (!port) {
    kitStatus.textContent = "No kit was chosen. Plug it in, and try again.";
    return;
  }
  let link;
  [isConnected, connectButton.textContent, kitStatus.textContent] = [true, "Disconnect", "Connecting…"];
  try {
    await port.open({ baudRate: 115200, bufferSize: 4096 }).catch(() => {
      throw new Error("another program or tab may be using it. Close that, and try again.");
    });
    link = new KitLink(port);
    await port.setSignals?.({ dataTerminalReady: true }).catch(() => {}); // a Pico speaks only then
    await follow(link);
    kitStatus.textContent = "Disconnected.";
  } catch (error) {
    kitStatus.textContent = `The kit is not connected: ${error instanceof DOMException ? "it was unplugged." : error.message}`;
  }
  await link?.close();
  [isConnected, connectButton.textContent, connectButton.disabled, sendButton.hidden] = [false, "Connect", false, true];
  one("#kit-outputs").textContent = "";
}

if (navigator.serial) {
  connectButton.hidden = false;
  kitStatus.textContent = "Plug in a kit, and this page follows its buttons.";
  connectButton.addEventListener("click", () => {
    if (isConnected) [isConnected, connectButton.disabled] = [false, true];
    else connect();
  });
}
