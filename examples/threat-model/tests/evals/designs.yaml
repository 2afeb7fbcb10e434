# Each design, with the risks that its threat model must name. The designs and risks are model-written.
graders:
  - type: gold
    threshold: 0.8  # of the items, and every required one
cases:
  - name: web_shop
    tags: [payments]
    input: A web shop with a login, a product database, card payments and nightly backups.
    gold:
      - Stolen passwords could be used to take over accounts.
      - SQL injection could let an attacker read the database.
      - Stolen cards could be used for payments.
      - text: Customer data could leak from backups.
        required: true
  - name: patient_portal
    tags: [health]
    input: A patient portal with a login, a records database, scan uploads, backups and an admin console.
    gold:
      - Stolen passwords could be used to take over accounts.
      - SQL injection could let an attacker read the database.
      - An uploaded file could contain malware.
      - text: Customer data could leak from backups.
        required: true
      - Admin rights could be misused by an employee.
  - name: ticket_office
    tags: [payments]
    input: A ticket office with a login, card payments, a public API and e-mail receipts.
    gold:
      - Stolen passwords could be used to take over accounts.
      - text: Stolen cards could be used for payments.
        required: true
      - Too many requests could make the API unavailable.
      - Phishing e-mails could be sent in the company's name.
  - name: payroll
    tags: [internal]
    input: A payroll tool with a login, a salary database, backups and an admin role.
    gold:
      - Stolen passwords could be used to take over accounts.
      - SQL injection could let an attacker read the database.
      - Customer data could leak from backups.
      - text: Admin rights could be misused by an employee.
        required: true
  - name: photo_sharing
    tags: [consumer]
    input: A photo site with a login, image uploads, a public API and open-source image decoders.
    gold:
      - Stolen passwords could be used to take over accounts.
      - text: An uploaded file could contain malware.
        required: true
      - Too many requests could make the API unavailable.
      - There could be malicious code in a library.
  - name: help_desk
    tags: [internal]
    input: A help desk with a login, a ticket database, file uploads, e-mail replies and debug logs.
    gold:
      - Stolen passwords could be used to take over accounts.
      - SQL injection could let an attacker read the database.
      - An uploaded file could contain malware.
      - Phishing e-mails could be sent in the company's name.
      - Passwords could end up in the logs.
  - name: donations
    tags: [payments]
    input: A donation page with a donor database, card payments, backups and e-mail appeals.
    gold:
      - SQL injection could let an attacker read the database.
      - text: Stolen cards could be used for payments.
        required: true
      - Customer data could leak from backups.
      - Phishing e-mails could be sent in the company's name.
  - name: lab_results
    tags: [health]
    input: A lab service with a results database, a public API, backups and request logs.
    gold:
      - SQL injection could let an attacker read the database.
      - Too many requests could make the API unavailable.
      - text: Customer data could leak from backups.
        required: true
      - Passwords could end up in the logs.
  - name: build_server
    tags: [internal]
    input: A build server with a login, artefact uploads, an admin page, build logs and open-source plugins.
    gold:
      - Stolen passwords could be used to take over accounts.
      - An uploaded file could contain malware.
      - Admin rights could be misused by an employee.
      - Passwords could end up in the logs.
      - text: There could be malicious code in a library.
        required: true
  - name: newsletter
    tags: [consumer]
    input: A newsletter with a login, a subscriber database and e-mail delivery.
    gold:
      - Stolen passwords could be used to take over accounts.
      - SQL injection could let an attacker read the database.
      - Phishing e-mails could be sent in the company's name.
