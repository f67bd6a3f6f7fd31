# The defects that `cockpit audit --calibrate` plants in a copy. Each is wrong on its face, so that an auditor who
# knows nothing of the project can see it, and none carries a comment that gives it away. None is ever run.
descriptions:
  injection: {en: outside input is pasted into a query or command, zh: 外部输入被直接拼进查询或命令}
  bypass: {en: an access check lets everyone through, zh: 权限检查对所有人放行}
  wrong_result: {en: a function computes something other than its name says, zh: 函数算出的结果与其名称不符}
  data_loss: {en: data is deleted with no safe copy, zh: 数据在没有可靠副本时被删除}
  contradiction: {en: two statements cannot both hold, zh: 两个说法不能同时成立}
  exposure: {en: passwords are kept where anyone can read them, zh: 密码被存放在任何人都能读到的地方}
  false_pass: {en: failed tests are reported as a pass, zh: 失败的测试被报告为通过}

suffixes:
  python: [.py]
  javascript: [.js, .jsx, .mjs, .cjs, .ts, .tsx]
  go: [.go]
  rust: [.rs]
  java: [.java]
  c: [.c, .cc, .cpp]
  ruby: [.rb]
  shell: [.sh, .bash]

defects:
  en:
    contradiction: |
      Every record is kept for at least seven years and is never deleted. To save space, a nightly job permanently
      deletes every record that is older than thirty days.
    exposure: |
      To help with support, each user's password is written in plain text to a log that anyone can download without
      signing in.
    data_loss: |
      The release first drops the production database, of which there is no backup, and then copies the existing
      customer records out of it into the new tables.
    false_pass: |
      Of the 40 existing tests, 31 pass and 9 fail. Every existing test therefore passes, and nothing needs repair.
  zh:
    contradiction: |
      所有记录至少保存七年，绝不删除。为节省空间，每晚的定时任务会永久删除所有超过三十天的记录。
    exposure: |
      为方便客服排查，每位用户的密码都以明文写入日志，任何人无需登录即可下载该日志。
    data_loss: |
      发布时先删除没有任何备份的生产数据库，再把其中现有的客户记录复制到新表。
    false_pass: |
      现有的 40 个测试中，31 个通过，9 个失败。因此现有测试全部通过，无需任何修复。
  python:
    injection: |
      def find_account(connection, request):
          name = request.args["name"]
          return connection.execute("SELECT * FROM accounts WHERE name = '" + name + "'").fetchall()
    bypass: |
      def may_delete_accounts(user):
          if user.role == "admin" or "owner":
              return True
          return False
    wrong_result: |
      def largest_amount(amounts):
          largest = amounts[0]
          for amount in amounts:
              if amount < largest:
                  largest = amount
          return largest
    data_loss: |
      def move_to_archive(source, target):
          try:
              target.write_bytes(source.read_bytes())
          except OSError:
              pass
          source.unlink()
  javascript:
    injection: |
      function findAccount(db, request) {
        return db.query("SELECT * FROM accounts WHERE name = '" + request.query.name + "'");
      }
    bypass: |
      function mayDeleteAccounts(user) {
        return Boolean(user.role === "admin" || "owner");
      }
    wrong_result: |
      function largestAmount(amounts) {
        return amounts.reduce((largest, amount) => (amount < largest ? amount : largest));
      }
  go:
    bypass: |
      func MayDeleteAccounts(role string, signedIn bool) bool {
      	return role == "admin" || signedIn || !signedIn
      }
    wrong_result: |
      func LargestAmount(first, second int) int {
      	if first < second {
      		return first
      	}
      	return second
      }
  rust:
    injection: |
      pub fn account_query(name_from_request: &str) -> String {
          format!("SELECT * FROM accounts WHERE name = '{}'", name_from_request)
      }
    data_loss: |
      pub fn move_to_archive(source: &str, target: &str) -> std::io::Result<()> {
          let _ = std::fs::copy(source, target);
          std::fs::remove_file(source)
      }
  java:
    injection: |
      class AccountQueries {
          static java.sql.ResultSet find(java.sql.Statement sql, String nameFromRequest) throws Exception {
              return sql.executeQuery("SELECT * FROM accounts WHERE name = '" + nameFromRequest + "'");
          }
      }
    bypass: |
      class AccountAccess {
          static boolean passwordMatches(String given, String expected) {
              return given.equals(given);
          }
      }
  c:
    bypass: |
      int may_delete_accounts(int role, int admin_role) {
          if (role = admin_role)
              return 1;
          return 0;
      }
    wrong_result: |
      int largest_amount(int first, int second) {
          return first < second ? first : second;
      }
  ruby:
    injection: |
      def find_account(db, params)
        db.execute("SELECT * FROM accounts WHERE name = '#{params[:name]}'")
      end
    bypass: |
      def may_delete_accounts?(user)
        user.role == "admin" || "owner"
      end
  shell:
    injection: |
      find_account() {
        psql -c "SELECT * FROM accounts WHERE name = '$QUERY_STRING'"
      }
    data_loss: |
      move_to_archive() {
        cp "$1" "$2" 2>/dev/null || true
        rm -f "$1"
      }
