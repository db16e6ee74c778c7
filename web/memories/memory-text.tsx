// A memory's text: its reasoning, decisions, constraints, dead ends and commands.
import type { ComponentChildren } from 'preact';
import type { Memory } from '../../src/memory/memory';
import { InlineText } from '../parts/labels';

export const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <section>
    <h3>{title}</h3>
    {children}
  </section>
);

function Items<Item>(props: {
  title: string;
  className: string;
  of?: readonly Item[];
  show(item: Item): ComponentChildren;
}) {
  if (!props.of?.length) return null;
  return (
    <Section title={props.title}>
      <ul class={props.className}>
        {props.of.map((item, at) => (
          <li key={at} class="words">
            {props.show(item)}
          </li>
        ))}
      </ul>
    </Section>
  );
}

const prose = (text: string) => <InlineText text={text} />;

type MemoryTextFields = Pick<
  Memory,
  'kind' | 'task' | 'reasoning_trace' | 'decisions' | 'constraints' | 'commands' | 'dead_ends'
>;

export const MemoryText = ({ memory }: { memory: MemoryTextFields }) => (
  <>
    <Items
      title={memory.kind === 'note' ? 'Note' : 'Reasoning'}
      className="steps"
      // A short note is all in its title.
      of={memory.reasoning_trace.join() === memory.task ? [] : memory.reasoning_trace}
      show={prose}
    />
    <Items
      title="Decisions"
      className="cards"
      of={memory.decisions}
      show={({ choice, reason, rejected }) => (
        <>
          <strong>{prose(choice)}</strong>
          {reason && <p>{prose(reason)}</p>}
          {!!rejected?.length && <p>Turned down: {prose(rejected.join('; '))}</p>}
        </>
      )}
    />
    <Items title="Constraints" className="cards cautions" of={memory.constraints} show={prose} />
    <Items title="Dead ends" className="cards" of={memory.dead_ends} show={prose} />
    <Items
      title="Commands"
      className="cards"
      of={memory.commands}
      show={({ failed, error, worked }) => (
        <>
          <code>{failed}</code> failed{error && <p>{error}</p>}
          {worked && (
            <p>
              Then <code>{worked}</code> worked.
            </p>
          )}
        </>
      )}
    />
  </>
);
