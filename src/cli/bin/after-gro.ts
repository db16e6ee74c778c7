// Started only when a gro with a shell dies without closing it.
import { cleanUpAfterKill } from '../../runtime/sandbox/session-folder';

cleanUpAfterKill(process.argv[2] ?? '', process.env);
