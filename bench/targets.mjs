// Every target that the benchmarks enforce. These are requirements: never change one to fit a result. A miss is mended
// in the product, or reported as a miss. Any other figure that a suite prints is a plain report.
//
// A speed target is a ratio to a floor that is timed in turns with it, so it holds on a fast machine and a slow one.
// Sample counts are fixed, and nothing is run again because it missed.
export const TARGETS = {
  // Times an MCP ping
  toolHook: { atMost: 4 },
  chatSendThroughMcp: { atMost: 4 },

  // Times `node -e 0`
  coldChatCommand: { atMost: 1.8 },
  groOneShot: { atMost: 7 },
  chatGrepAtMillion: { atMost: 3 },
  chatChannelsAtMillion: { atMost: 3 },
  briefingP95At100k: { atMost: 1.5 },

  // Times the delay that a bare pipe adds
  proxyRelayAt1Mb: { atMost: 2 },
  proxyReplayAt1Mb: { atMost: 2 },

  chatWakeUpP50Ms: { atMost: 3 },
  forgetAt100kMs: { atMost: 1000 },
  /** Four times what a hook waits. One that gives up loses nothing, since it has the spool. */
  longestLockAt100kMs: { atMost: 200 },
  cacheReadPercent: { atLeast: 90 },
  mcpServerMb: { atMost: 100 },
  /** No idle CPU: a hundredth of a percent of one core. */
  mcpServerIdleCpuMsPerSecond: { atMost: 0.1 },

  // Correctness
  turnsLostToLocks: { atMost: 0 },
  tracesAfterForget: { atMost: 0 },
  idleWorkerModelCalls: { atMost: 0 },
  tasksNotAnsweredOnce: { atMost: 0 },
  requestsRefusedOrOverBudget: { atMost: 0 },
  proxyStreamErrors: { atMost: 0 },

  // Bounds on size
  firstRequestKb: { atMost: 8 },
  driftCheckTokens: { atMost: 4000 },
  transcriptImportPeakMb: { atMost: 200 },
  proxyGrowthMb: { atMost: 5 },

  // Quality, in percent
  pagedFactsRecalled: { atLeast: 95 },
  recallAt10: { atLeast: 86 },
  recallMrr: { atLeast: 67 },
  recallByTitle: { atLeast: 80 },
  recallWithFiles: { atLeast: 90 },
  briefingHoldsAnswer: { atLeast: 70 },
  foreignSilence: { atLeast: 90 },
};
