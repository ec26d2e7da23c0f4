/** The adapter writes `launch.js` for each launch. */
export const launch: {
  agent: string;
  socket: string;
  token: string;
  /** It has `--print`, so no dialog can open. */
  headless: boolean;
  /** Seconds to wait for the host. */
  patience: number;
  /** The command line behind `/loom`, and the variables that it needs. */
  loom: string[];
  env: Record<string, string>;
};

declare global {
  function h(type: unknown, props: unknown, ...children: unknown[]): unknown;
}
