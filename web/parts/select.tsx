interface SelectOption {
  value: string;
  label: string;
}

/** Options from an object whose keys are the values. */
export const toOptions = (labels: Record<string, string>): SelectOption[] =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

interface SelectProps {
  label: string;
  value: string | undefined;
  options: readonly SelectOption[];
  /** The text for choosing none, if that is allowed. */
  none?: string;
  onChange(value: string): void;
}

export const Select = ({ label, value = '', options, none, onChange }: SelectProps) => (
  <select
    aria-label={label}
    class={none && value ? 'chosen' : undefined}
    value={value}
    onChange={(event) => onChange(event.currentTarget.value)}
  >
    {none && <option value="">{none}</option>}
    {options.map((option) => (
      <option key={option.value} value={option.value}>
        {option.label}
      </option>
    ))}
  </select>
);
