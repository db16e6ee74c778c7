// A command's output. What is too long for one result is kept in a file, so that the command never has to be stopped.
import { appendFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { plural } from '../../base/text';

/** A result holds this many characters from the start of the output, and as many from its end. */
const END_CHARACTERS = 512 * 1024;
const MAX_FILE_BYTES = 1024 * 1024 * 1024;

export class CommandOutput {
  readonly #decoder = new StringDecoder();
  /** All of the output, until there is enough to start the file. */
  #unsaved: Buffer[] | undefined = [];
  #bytes = 0;
  #savedBytes = 0;
  #isSaving = true;
  #start = '';
  #end = '';
  #unread = 0;

  constructor(readonly path: string) {}

  get hasUnread(): boolean {
    return this.#unread > 0;
  }

  add(chunk: Buffer): void {
    this.#bytes += chunk.length;
    this.#save(chunk);
    const text = this.#decoder.write(chunk);
    const room = END_CHARACTERS - this.#start.length;
    this.#unread += text.length;
    this.#start += text.slice(0, room);
    this.#end += text.slice(room);
    if (this.#end.length > 4 * END_CHARACTERS) this.#end = this.#end.slice(-END_CHARACTERS);
  }

  #save(chunk: Buffer): void {
    this.#unsaved?.push(chunk);
    if (!this.#isSaving || this.#bytes <= 2 * END_CHARACTERS) return;
    const bytes = this.#unsaved ? Buffer.concat(this.#unsaved) : chunk;
    this.#unsaved = undefined;
    try {
      appendFileSync(this.path, bytes);
      this.#savedBytes += bytes.length;
      this.#isSaving = this.#savedBytes < MAX_FILE_BYTES;
    } catch {
      // The disk is full. The command goes on, and the result says how much was saved.
      this.#isSaving = false;
    }
  }

  /** The output since the last call. */
  take(): string {
    const [start, end] = [this.#start, this.#end.slice(-END_CHARACTERS)];
    const isWhole = start.length + end.length === this.#unread;
    [this.#start, this.#end, this.#unread] = ['', '', 0];
    if (isWhole) return (start + end).trimEnd();
    const saved = this.#savedBytes === this.#bytes ? 'All' : `The first ${this.#savedBytes.toLocaleString('en')} of`;
    // At the end, since the middle of a long result is cut again before the model sees it.
    const note = `[The middle is left out. ${saved} ${plural(this.#bytes, 'byte')} are in ${this.path} until gro exits.]`;
    return `${start}\n…\n${end.trimEnd()}\n${note}`.toWellFormed();
  }
}
