// Uses the boot ROM's drive as a computer does, for a file that a virtual kit's serial line carries.

const UF2_MAGIC = [0x55, 0x46, 0x32, 0x0a, 0x57, 0x51, 0x5d, 0x9e];
const BLOCK_TAKEN = 6; // signals.py has this for the flasher.
const SECTOR_BYTES = 512, STATUS_BYTES = 13, ENTRY_BYTES = 32;
const READ = 0x28, WRITE = 0x2a; // These are SCSI's commands.

// Writes each UF2 block that comes down the line to the drive, and acknowledges it.
// Anything else is answered with the drive's INFO_UF2.TXT.
export function* serveDrive(host) {
  const { info, freeSector } = yield* mount(host), waiting = host.toDevice;
  for (;;) {
    if (!UF2_MAGIC.every((byte, at) => at >= waiting.length || waiting[at] === byte)) {
      const nextBlock = waiting.findIndex((_, start) => UF2_MAGIC.every((byte, at) => waiting[start + at] === byte));
      waiting.splice(0, nextBlock < 0 ? waiting.length : nextBlock);
      host.fromDevice.push(...info);
    } else if (waiting.length >= SECTOR_BYTES) {
      yield* command(host, WRITE, freeSector, waiting.slice(0, SECTOR_BYTES));
      waiting.splice(0, SECTOR_BYTES);
      host.fromDevice.push(BLOCK_TAKEN);
    } else {
      yield null;
    }
  }
}

// Walks the FAT16 volume. Returns the text of INFO_UF2.TXT, and a sector that no file uses.
function* mount(host) {
  const view = (bytes) => new DataView(Uint8Array.from(bytes).buffer);
  const start = view(yield* command(host, READ, 0)).getUint32(0x1c6, true);
  const boot = view(yield* command(host, READ, start));
  const clusterSectors = boot.getUint8(13), reservedSectors = boot.getUint16(14, true), tables = boot.getUint8(16);
  const entries = boot.getUint16(17, true), tableSectors = boot.getUint16(22, true);
  const root = start + reservedSectors + tables * tableSectors;
  const listing = yield* command(host, READ, root);
  const entry = view(listing.slice(String.fromCharCode(...listing).indexOf("INFO_UF2TXT")));
  const sector = root + (entries * ENTRY_BYTES) / SECTOR_BYTES + (entry.getUint16(26, true) - 2) * clusterSectors;
  const info = (yield* command(host, READ, sector)).slice(0, entry.getUint32(28, true));
  return { info, freeSector: sector + clusterSectors };
}

// Sends one SCSI command for one sector, in USB's bulk-only wrapping, and returns any data that it reads.
function* command(host, operation, sector, data = []) {
  const wrapper = new DataView(new ArrayBuffer(31));
  wrapper.setUint32(0, 0x43425355, true); // This spells "USBC".
  wrapper.setUint32(8, SECTOR_BYTES, true);
  wrapper.setUint8(12, operation === READ ? 0x80 : 0);
  wrapper.setUint8(14, 10); // The command itself has so many bytes, and follows.
  wrapper.setUint8(15, operation);
  wrapper.setUint32(17, sector);
  wrapper.setUint16(22, 1);
  yield* host.writeBulk([...new Uint8Array(wrapper.buffer)]);
  yield* host.writeBulk(data);
  return (yield* host.readBulk(SECTOR_BYTES - data.length + STATUS_BYTES)).slice(0, -STATUS_BYTES);
}
