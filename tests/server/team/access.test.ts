import { serverRules } from '../../support/team-rules.mjs';

serverRules(() => ({}));
