// The routes under /api that belong to no team: signing in, and managing one's own tokens.
import { Hono } from 'hono';
import * as z from 'zod';
import type { Me } from '../../sync/protocol';
import { issueToken, listTokens, revokeToken } from './accounts';
import { collectToken, DEVICE_SECONDS, startDevice } from './devices';
import { parseBody, requirePrincipal } from './guards';
import { acceptInvitation } from './invitations';
import type { PublicRoute } from './node';
import { listMemberships } from './teams';

const label = z.string().max(100).default('');
const secret = z.string().max(100);

export const accountRoutes = () =>
  new Hono<PublicRoute>()
    .post('/join', async (c) => {
      const body = await parseBody(c, z.object({ invitation: secret, name: z.string().max(1000).optional(), label }));
      const guest = c.var.principal?.user ?? body.name;
      return c.json(await acceptInvitation(c.var.node.store, body.invitation, guest, 'command', body.label));
    })
    .post('/device', async (c) => {
      const { store, publicUrl } = c.var.node;
      const body = await parseBody(c, z.object({ label }));
      const codes = await store.write((trx) => startDevice(trx, body.label));
      return c.json({ ...codes, verification_uri: `${publicUrl}/device`, expires_in: DEVICE_SECONDS, interval: 1 });
    })
    .post('/device/token', async (c) => {
      const { device_code } = await parseBody(c, z.object({ device_code: secret }));
      return c.json({ token: await collectToken(c.var.node.store, device_code) });
    })
    .get('/me', async (c) => {
      const { user } = requirePrincipal(c.var.principal);
      return c.json({ user, teams: await listMemberships(c.var.node.store.sql, user.id) } satisfies Me);
    })
    .post('/me/link', async (c) => {
      const { store, publicUrl } = c.var.node;
      const { user } = requirePrincipal(c.var.principal);
      const token = await store.write((trx) => issueToken(trx, user.id, 'link', ''));
      return c.json({ url: `${publicUrl}/login/link/${token}` });
    })
    .get('/me/tokens', async (c) => {
      const { user, token } = requirePrincipal(c.var.principal);
      const tokens = await listTokens(c.var.node.store.sql, user.id);
      return c.json(tokens.map((row) => ({ ...row, current: row.id === token })));
    })
    .delete('/me/tokens/:id', async (c) => {
      const { user, token } = requirePrincipal(c.var.principal);
      const id = c.req.param('id');
      await revokeToken(c.var.node.store, user.id, id === 'current' ? token : id);
      return c.json({});
    });
