/** Runs each task once all earlier ones have ended, whether or not they failed. */
export type SerialQueue = <Result>(task: () => Result | Promise<Result>) => Promise<Result>;

export function serialQueue(): SerialQueue {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}
