// The context that the local dashboard's routes get.
import type { Grove } from '../../session/grove';

export interface LocalRoute {
  Variables: {
    grove: Grove;
    /** Where `grov dashboard` was started. It decides the checkout for its own project, and the name in chat. */
    cwd: string;
  };
}
