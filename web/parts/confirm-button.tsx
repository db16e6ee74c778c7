import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../live';
import { ErrorMessage } from './notices';

interface ConfirmButtonProps {
  /** The text of the button that opens the dialog. */
  label: string;
  title: string;
  /** The text of the button that confirms. */
  confirm: string;
  danger?: boolean;
  act(form: FormData): Promise<unknown>;
  children: ComponentChildren;
}

/** If the action fails, the dialog stays open and keeps what was typed. */
function Dialog({ title, confirm, danger, act, children, onClose }: ConfirmButtonProps & { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const { run, busy, error } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  async function submit(form: HTMLFormElement) {
    if (await run(() => act(new FormData(form)))) dialog.current?.close();
  }
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <ErrorMessage error={error} />
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={danger ? 'primary danger' : 'primary'} aria-disabled={busy}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** A button that opens a confirmation dialog before it acts. */
export function ConfirmButton(props: ConfirmButtonProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={props.danger ? 'danger' : undefined} onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
